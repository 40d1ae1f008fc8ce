"""From a fit's flat columns, in the names and order of Stan CSV, to an array for each variable."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._native import Floats, decode, lib


@dataclass
class Variable:
    role: int
    integer: bool
    columns: list[int] = field(default_factory=list)
    names: list[str] = field(default_factory=list)

    def array(self, table: Floats, shape: tuple[int, ...] | None) -> NDArray[Any]:
        """Takes (column, chain, draw) to (chain, draw, ...), without a copy where it can."""
        first, count, names = self.columns[0], len(self.columns), self.names
        rows: NDArray[Any] = table[first : first + count] if self.columns[-1] < first + count else table[self.columns]
        if names[0].endswith(".real"):
            rows, names = np.ascontiguousarray(np.moveaxis(rows, 0, -1)).view(complex).transpose(2, 0, 1), names[::2]
        elif self.integer and np.isfinite(rows).all():
            rows = rows.astype(np.int64)
        shape = shape or _indices(names[-1])
        if (":" not in names[0] or not shape) and math.prod(shape) == len(names):
            return rows.transpose(1, 2, 0).reshape(rows.shape[1:] + shape, order="F")
        # A field of tuples has its indices in another order, and some variables have columns for few of their elements.
        places = np.array([_indices(name) for name in names], dtype=int)
        array = np.zeros((*np.maximum(places.max(axis=0), shape), *rows.shape[1:]), rows.dtype)
        if math.prod(array.shape[:-2]) > len(names):
            array = array + np.nan
        array[tuple(places.T - 1)] = rows
        return np.moveaxis(array, (-2, -1), (0, 1))


def _indices(name: str) -> tuple[int, ...]:
    return tuple(int(word) for part in name.split(":") for word in part.split(".")[1:] if word.isdigit())


def variables_of(fit: Any) -> dict[str, Variable]:
    """Field 2 of the tuple t is the variable "t.2", as in the data."""
    variables: dict[str, Variable] = {}
    for index in range(lib.posterity_fit_shape(fit).columns):
        column = lib.posterity_fit_column(fit, index)
        name = decode(column.name)
        key = ".".join(part.partition(".")[0] for part in name.split(":"))
        if key not in variables:
            variables[key] = Variable(column.role, bool(column.integer))
        variables[key].columns.append(index)
        variables[key].names.append(name)
    return variables
