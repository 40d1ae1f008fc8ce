"""The C library: calling it, owning what it returns, and being called back by it. Every call releases the GIL."""

import inspect
import os
import threading
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from importlib import import_module
from itertools import count, takewhile
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

FilePath = str | os.PathLike[str]
Floats = NDArray[np.float64]

_FOLDER = Path(__file__).parent
ffi: Any = import_module("._header", __package__).ffi  # the build writes it from posterity.h
lib: Any = ffi.dlopen(str(_FOLDER / "libposterity.so"))


class Error(Exception):
    """A bad model, bad data or a failed run. The message is the one that the command shows."""

    __module__ = "posterity"


class PosterityWarning(UserWarning):
    """A doubt about a program or a result, or something done unasked."""

    __module__ = "posterity"


def warn(message: str) -> None:
    """Blames the first caller outside the package."""
    frame, level = inspect.currentframe(), 1
    while frame and Path(frame.f_code.co_filename).parent == _FOLDER:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, PosterityWarning, stacklevel=level)


# No exception can pass through C, so one that a callback meets, Ctrl-C above all, waits here until the call returns.
_raised = threading.local()


def _keep_exception(_kind: object, exception: BaseException, _traceback: object) -> None:
    _raised.exception = exception


def exception_waits() -> bool:
    return "exception" in vars(_raised)


def callback(signature: str) -> Callable[[Callable[..., Any]], Any]:
    return lambda function: ffi.callback(signature, function, onerror=_keep_exception)


def call(function: Any, *arguments: Any, free: Any = None) -> Any:
    """Calls a function whose last argument is an error. With `free`, the result is freed when it is collected."""
    error = ffi.new("PosterityError *")
    result = function(*arguments, error)
    if result and free:
        result = ffi.gc(result, free)
    if exception_waits():
        raise vars(_raised).pop("exception")
    if not result:
        raise Error(decode(error.message).removeprefix("error: "))
    return result


def call_for_text(function: Any, *arguments: Any) -> str:
    return decode(call(function, *arguments, free=lib.posterity_text_free))


def decode(characters: Any) -> str:
    return str(ffi.string(characters), "utf-8", "replace")


def encode(text: str | bytes | None) -> Any:
    """A C string, which lasts only as long as the returned object."""
    if text is None:
        return ffi.NULL
    raw = text.encode() if isinstance(text, str) else text
    if b"\0" in raw:
        raise Error(f"{text[:40]!r} has a null character")
    return ffi.new("char[]", raw)


def encode_path(path: FilePath) -> Any:
    return encode(os.fsencode(path))


def encode_all(texts: Iterable[str | bytes]) -> Any:
    """An array of C strings, which keeps them alive."""
    strings = [encode(text) for text in texts]
    return keeping(ffi.new("char *[]", strings), strings)


def keeping(pointer: Any, owner: object) -> Any:
    """The same pointer, now keeping its owner alive."""
    return ffi.gc(pointer, lambda _: owner and None)


def listed(function: Any, *arguments: Any) -> Iterator[str]:
    """The texts of a function that takes an index and gives NULL past the last."""
    return map(decode, takewhile(bool, (function(*arguments, index) for index in count())))


def doubles(array: Floats) -> Any:
    return ffi.from_buffer("double[]", array)


def view(pointer: Any, shape: tuple[int, ...], owner: object) -> Floats:
    """The library's memory as a read-only array."""
    size = int(np.prod(shape))
    array = np.frombuffer(ffi.buffer(keeping(pointer, owner), 8 * size)) if size else np.empty(0)
    array.flags.writeable = False
    return array.reshape(shape)


def choice(option: str, name: str | None, constants: Mapping[str, int]) -> int | None:
    if name is not None and name not in constants:
        raise ValueError(f"{option} is one of {', '.join(constants)}, not {name!r}")
    return None if name is None else constants[name]


def version() -> str:
    return decode(lib.posterity_version())
