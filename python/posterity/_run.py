"""What every method takes, and the progress line."""

import secrets
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple, TypedDict

from ._data import Data, entries, native_data
from ._native import callback, decode, exception_waits, ffi

QUIET_SECONDS = 0.2  # a shorter run would only flicker
SEEDS = 10**9  # short enough to type


class Progress(NamedTuple):
    stage: str
    done: int
    total: int  # 0 where it cannot be foreseen
    divergences: int


class Run(TypedDict, total=False):
    """The keywords of every method."""

    seed: int | None  # default: a new one
    threads: int | None  # at most; the result does not depend on it
    init: Data  # starting values, or a list of them, which the chains take in turn
    progress: bool | Callable[[Progress], object] | None  # default: a line in a terminal or a notebook


class _Line:
    def __init__(self) -> None:
        self.start = time.monotonic()
        self.width = 0

    def __call__(self, progress: Progress) -> None:
        if time.monotonic() - self.start > QUIET_SECONDS:
            stage, done, total, divergences = progress
            text = f"{100 * done // total}%, divergences: {divergences}" if total else f"{done} evaluations"
            self.show(f"{stage}: {text}")

    def show(self, text: str) -> None:
        if text or self.width:
            print(f"\r{text:{self.width}}", end="" if text else "\r", file=sys.stderr, flush=True)
        self.width = len(text)


def _has_viewer() -> bool:
    on_screen = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    return on_screen and threading.current_thread() is threading.main_thread()


# It is set even when nothing is shown, since Python handles Ctrl-C only while it runs.
@callback("bool(void *, const PosterityProgress *)")
def _on_progress(context: Any, progress: Any) -> bool:
    if watcher := ffi.from_handle(context):
        watcher(Progress(decode(progress.stage), progress.done, progress.total, progress.divergences))
    return not exception_waits()


@contextmanager
def native_run(run: Run) -> Iterator[dict[str, Any]]:
    """The fields of a PosterityRun."""
    if unknown := run.keys() - Run.__annotations__.keys():
        raise TypeError(f"got an unexpected keyword argument {min(unknown)!r}")
    seed, init, progress = run.get("seed"), run.get("init"), run.get("progress")
    given = init if isinstance(init, list | tuple) else [] if init is None else [init]
    starts = [native_data(entries(start)) for start in given]
    line = _Line()
    shown = _has_viewer() if progress is None else progress
    try:
        yield {
            "seed": secrets.randbelow(SEEDS) if seed is None else seed,
            "threads": run.get("threads") or 0,
            "inits": ffi.new("PosterityData *[]", starts),
            "init_count": len(starts),
            "progress": _on_progress,
            "progress_context": ffi.new_handle(progress if callable(progress) else line if shown else None),
        }
    finally:
        line.show("")


@contextmanager
def native_options(kind: str, defaults: Any, run: Run, **given: Any) -> Iterator[Any]:
    """A method's options: the library's defaults, but for those given that are not None."""
    options = ffi.new(f"{kind} *", defaults)
    for name, value in given.items():
        if value is not None:
            setattr(options, name, value)
    with native_run(run) as fields:
        options.run = fields
        yield options
