"""Python's data as calls of the C API. The calls hold copies, so that a pickled model can repeat them elsewhere."""

import os
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ._native import Error, Floats, call, doubles, encode, encode_all, encode_path, ffi, lib

Data = Any  # a mapping, a pandas or Polars frame, a file's path, or a list of those
Columns = Mapping[str, str | Sequence[str]]
Labels = Mapping[str, Sequence[str]]


@dataclass
class Array:
    name: str
    values: Floats

    def add_to(self, data: Any) -> None:
        sizes, values = ffi.new("size_t[]", self.values.shape), doubles(self.values.reshape(-1))
        call(lib.posterity_data_set, data, encode(self.name), (self.values.ndim, sizes, values))


@dataclass
class Column:
    table: str
    name: str
    values: Floats
    labels: list[str] | None = None
    ordered: bool = False

    def add_to(self, data: Any) -> None:
        column = {"table": encode(self.table), "name": encode(self.name), "ordered": self.ordered}
        column |= {"rows": len(self.values), "values": doubles(self.values)}
        if self.labels:
            column |= {"labels": encode_all(self.labels), "label_count": len(self.labels)}
        call(lib.posterity_data_add_column, data, ffi.new("PosterityTableColumn *", column)[0])


@dataclass
class Selection:
    name: str
    columns: list[str]

    def add_to(self, data: Any) -> None:
        call(lib.posterity_data_select, data, encode(self.name), len(self.columns), encode_all(self.columns))


@dataclass
class File:
    path: Path
    content: bytes | None = None  # for a pickle, since the file may by then have changed or be out of reach
    moved: bool = False

    def add_to(self, data: Any) -> None:
        if self.moved and self.content is not None:
            with tempfile.TemporaryDirectory() as folder:
                copy = Path(folder, self.path.name)
                copy.write_bytes(self.content)
                call(lib.posterity_data_read, data, encode_path(copy))
        else:
            call(lib.posterity_data_read, data, encode_path(self.path))
            self.content = self.path.read_bytes() if self.path.is_file() else None

    def __reduce__(self) -> tuple[Any, ...]:
        if self.content is None:
            raise Error(f"{self.path} could be read only once, so its model cannot be pickled")
        return File, (self.path, self.content, True)


Entry = Array | Column | Selection | File


def _library(value: object) -> str:
    """Tells pandas and Polars objects, and those of derived classes, without importing either."""
    names = (kind.__module__.partition(".")[0] for kind in type(value).__mro__)
    return next((name for name in names if name in ("pandas", "polars")), "")


def _is_frame(value: object) -> bool:
    return bool(_library(value)) and any(kind.__name__ == "DataFrame" for kind in type(value).__mro__)


def _floats(values: Any) -> Floats:
    return np.array(values, dtype=np.float64, order="C")


def _coded(table: str, name: str, codes: Any, labels: Any, ordered: bool) -> Column:
    """The codes count from 0, and are negative or NaN where a value is missing."""
    values = _floats(codes) + 1
    values[values < 1] = np.nan
    return Column(table, name, values, [str(label) for label in labels], ordered)


def _loose_column(table: str, name: str, items: list[Any]) -> Column:
    """Numbers or else labels, with None and NaN for what is missing."""
    items = [None if isinstance(item, float) and item != item else item for item in items]
    if not any(isinstance(item, str | bytes) for item in items):
        try:
            if (values := _floats(items)).ndim == 1:
                return Column(table, name, values)
        except (TypeError, ValueError):
            pass
    labels: dict[str, int] = {}
    codes = [-1 if item is None else labels.setdefault(_label(item), len(labels)) for item in items]
    return _coded(table, name, codes, labels, False)


def _label(item: object) -> str:
    return item.decode(errors="replace") if isinstance(item, bytes) else str(item)


def _pandas_column(table: str, name: str, series: Any) -> Column:
    if series.dtype.name == "category":
        categories = getattr(series, "array", series)
        return _coded(table, name, categories.codes, categories.categories, bool(categories.ordered))
    if series.dtype.kind in "biuf":
        return Column(table, name, _floats(series.to_numpy(dtype=np.float64, na_value=np.nan)))
    return _loose_column(table, name, series.to_numpy(dtype=object, na_value=None).tolist())


def _polars_column(table: str, name: str, series: Any) -> Column:
    kind = type(series.dtype).__name__
    if kind == "Enum":
        return _coded(table, name, series.to_physical().to_numpy(), series.dtype.categories, True)
    if series.dtype.is_numeric() or kind == "Boolean":
        return Column(table, name, _floats(series.cast(float).to_numpy()))
    return _loose_column(table, name, series.to_list())


def _series(table: str, name: str, series: Any) -> Column:
    return (_pandas_column if _library(series) == "pandas" else _polars_column)(table, name, series)


def _variable(name: str, value: Any) -> Iterator[Entry]:
    if isinstance(value, Mapping):
        for field, part in value.items():
            yield from _variable(f"{name}.{field}", part)
        return
    if _is_frame(value):
        columns = list(_frame(value))
        if labelled := next((column for column in columns if column.labels), None):
            raise Error(f"{name} is a matrix, but its column '{labelled.name}' does not hold numbers")
        yield Array(name, _floats([column.values for column in columns]).T.copy())
        return
    if _library(value) and hasattr(value, "dtype") and not str(value.dtype).startswith("complex"):
        yield _series(name, name, value)
        return
    try:
        array = np.asanyarray(value)
    except ValueError:
        raise Error(f"{name} is ragged: its rows differ in length") from None
    if np.ma.is_masked(array) and array.ndim != 1:
        raise Error(f"{name} has masked values, which only an array of one dimension may have")
    if array.dtype.kind in "biuf" and not np.ma.is_masked(array):
        yield Array(name, _floats(array))
    elif array.dtype.kind == "c":
        yield Array(name, _floats(np.stack([array.real, array.imag], axis=-1)))
    elif array.size and all(isinstance(item, Mapping) for item in array.flat):
        yield from _tuples(name, array)
    elif array.ndim == 1 and array.dtype.kind in "biufOSUT":
        # A list is taken as it is, for NumPy would have written a NaN among texts as "nan".
        yield _loose_column(name, name, list(value) if isinstance(value, list | tuple) else array.tolist())
    else:
        raise Error(f"{name} must hold numbers, or be a list of labels, but it is {value!r:.60}")


def _tuples(name: str, array: Any) -> Iterator[Entry]:
    fields = array.flat[0].keys()
    if any(item.keys() != fields for item in array.flat):
        raise Error(f"the tuples of {name} differ in their fields")
    for field in fields:
        parts = np.frompyfunc(lambda item, field=field: item[field], 1, 1)(array)
        yield from _variable(f"{name}.{field}", parts.tolist())


def _frame(frame: Any) -> Iterator[Column]:
    pairs = frame.items() if _library(frame) == "pandas" else frame.to_dict().items()
    return (_series("the data frame", str(name), series) for name, series in pairs)


def entries(data: Data, columns: Columns | None = None, labels: Labels | None = None) -> list[Entry]:
    found: list[Entry] = []
    for source in data if isinstance(data, list | tuple) else [] if data is None else [data]:
        if isinstance(source, str | os.PathLike):
            found.append(File(Path(source)))
        elif isinstance(source, Mapping):
            found += (entry for name, value in source.items() for entry in _variable(str(name), value))
        elif _is_frame(source):
            found += _frame(source)
        else:
            raise TypeError(f"data are a dict, a data frame, a path or a list of those, not {type(source).__name__}")
    for name, chosen in (columns or {}).items():
        found.append(Selection(name, [chosen] if isinstance(chosen, str) else list(chosen)))
    for name, order in (labels or {}).items():  # as a table with a row for each
        found.append(_coded("labels=", name, range(len(order)), order, True))
    return found


def native_data(given: list[Entry]) -> Any:
    data = call(lib.posterity_data_create, free=lib.posterity_data_free)
    for entry in given:
        entry.add_to(data)
    return data
