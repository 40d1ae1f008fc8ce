"""Peers that are Python libraries run in a process of their own, so that a crash or a hang spoils one figure."""

import multiprocessing
from collections.abc import Callable
from multiprocessing.connection import Connection
from typing import TypeVar

import numpy as np

from bench.engine import TIME_LIMIT_SECONDS, Array, EngineError

Result = TypeVar("Result")


def answer(work: Callable[[], object], pipe: Connection) -> None:
    try:
        pipe.send(work())
    except Exception as error:
        pipe.send(EngineError(f"{type(error).__name__}: {str(error)[-300:]}"))


def isolated(work: Callable[[], Result]) -> Result:
    ours, theirs = multiprocessing.Pipe(duplex=False)
    process = multiprocessing.get_context("fork").Process(target=answer, args=(work, theirs))
    process.start()
    theirs.close()
    try:
        result: Result | EngineError = ours.recv() if ours.poll(TIME_LIMIT_SECONDS) else EngineError("out of time")
    except EOFError:
        result = EngineError("its process died")
    process.kill()
    process.join()
    if isinstance(result, EngineError):
        raise result
    return result


def as_columns(variables: list[Array]) -> Array:
    """Arrays of (chain, draw, ...) as Stan CSV's columns."""
    return np.concatenate([x.reshape(*x.shape[:2], -1, order="F") for x in variables], axis=2)
