"""Fits, with a method or a function for each command that starts from one."""

import os
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any, Unpack

import numpy as np
from numpy.typing import NDArray

from . import _arviz, _model
from ._columns import Variable, variables_of
from ._data import Columns, Data
from ._native import (
    Error,
    FilePath,
    Floats,
    call,
    call_for_text,
    decode,
    encode,
    encode_all,
    encode_path,
    ffi,
    keeping,
    lib,
    listed,
    view,
    warn,
)
from ._results import Figure, Page, Result, report_result
from ._run import Progress, Run, native_run


class Fit:
    """The draws that a method made. `fit["theta"]` is an array of (chain, draw, ...), and iterating gives the names."""

    def __init__(self, native: Any, model: "_model.Model | None" = None) -> None:
        """Fits come from a Model's methods, `load` and `from_cmdstan`."""
        self._native = native
        self._model = model

    @property
    def model(self) -> "_model.Model":
        if self._model:
            return self._model
        native = lib.posterity_fit_model(self._native)
        if not native:
            raise Error("this fit was read from CmdStan's files, so it has no model")
        return _model.Model._wrap(keeping(native, self._native), self)

    @property
    def converged(self) -> bool:
        """If not, the summary's verdict says why."""
        return bool(lib.posterity_fit_converged(self._native))

    def _judged(self) -> "Fit":
        if not self.converged:
            warn(self.summary()["verdict"])
        return self

    @cached_property
    def _variables(self) -> dict[str, Variable]:
        return variables_of(self._native)

    def _table(self, warmup: bool) -> Floats:
        shape, first = lib.posterity_fit_shape(self._native), lib.posterity_fit_column(self._native, 0)
        values, rows = (first.warmup, shape.warmup) if warmup else (first.draws, shape.draws)
        return view(values, (shape.columns, shape.chains, rows), self._native)

    def keys(self) -> list[str]:
        """The model's variables. The method's own, such as "lp__", are not listed but can be asked for."""
        return [name for name, variable in self._variables.items() if variable.role != lib.POSTERITY_METHOD]

    def __iter__(self) -> Iterator[str]:
        return iter(self.keys())

    def __contains__(self, name: object) -> bool:
        return name in self._variables

    def _variable(self, name: str) -> Variable:
        if name not in self._variables:
            raise KeyError(f"{name} is not among this fit's variables: {', '.join(self._variables)}")
        return self._variables[name]

    def _data(self, name: str) -> Floats | None:
        model, array = lib.posterity_fit_model(self._native), ffi.new("PosterityArray *")
        if not (model and lib.posterity_model_get(model, encode(name), array, ffi.new("PosterityError *"))):
            return None
        return view(array.values, tuple(array.sizes[i] for i in range(array.rank)), self._native)

    def _array(self, name: str, warmup: bool) -> NDArray[Any]:
        variable = self._variable(name)
        # Of a variable with missing values, only those have columns.
        data = self._data(name) if variable.role == lib.POSTERITY_GENERATED_QUANTITY else None
        missing = data is not None and np.count_nonzero(np.isnan(data)) == len(variable.columns)
        return variable.array(self._table(warmup), data.shape if data is not None and missing else None)

    def __getitem__(self, name: str) -> NDArray[Any]:
        return self._array(name, warmup=False)

    def warmup(self, name: str) -> NDArray[Any]:
        """The warm-up draws of a variable."""
        if not lib.posterity_fit_shape(self._native).warmup:
            raise Error("this fit has no warm-up draws; sample with keep_warmup=True")
        return self._array(name, warmup=True)

    def summary(self, *, all: bool = False) -> Result:
        """The table and the verdict. `all` keeps long arrays from being folded in the text."""
        return Result(call_for_text(lib.posterity_fit_json, self._native, ffi.NULL), self._text(all))

    def _text(self, all: bool = False) -> str:
        return call_for_text(lib.posterity_fit_text, self._native, all).rstrip("\n")

    def __repr__(self) -> str:
        return self._text()

    def _repr_html_(self) -> str:
        parts = [self.summary()._repr_html_()]
        with suppress(Error):  # no figure suits a single estimate
            parts.append(self._figure(None, (), (), False, ffi.NULL)._repr_html_())
        return "".join(parts)

    @contextmanager
    def _pictures(self, variables: Sequence[str], others: Sequence["Fit"], dark: bool) -> Iterator[Any]:
        names = [variables] if isinstance(variables, str) else variables
        fits = ffi.new("PosterityFit *[]", [fit._native for fit in (self, *others)])
        request = {"fits": fits, "fit_count": len(fits), "variables": encode_all(names), "variable_count": len(names)}
        yield ffi.new("PosterityPictures *", request | {"dark": dark})

    def _figure(
        self, kind: str | None, variables: Sequence[str], others: Sequence["Fit"], dark: bool, remarks: Any
    ) -> Figure:
        name = encode(kind or next(listed(lib.posterity_figure_name)))
        with self._pictures(variables, others, dark) as request:
            return Figure(call_for_text(lib.posterity_figure, request, name, remarks))

    def plot(
        self, kind: str | None = None, variables: Sequence[str] = (), *, over: Sequence["Fit"] = (), dark: bool = False
    ) -> Figure:
        """One figure of the command `plot`, with the fits `over` laid over it."""
        remarks = ffi.new("char **")
        figure = self._figure(kind, variables, over, dark, remarks)
        if remarks[0] and (text := decode(ffi.gc(remarks[0], lib.posterity_text_free)).strip()):
            warn(text)
        return figure

    def report(self, variables: Sequence[str] = (), *, over: Sequence["Fit"] = (), dark: bool = False) -> Page:
        """One page with the verdict, the table and every figure that suits the fit."""
        with self._pictures(variables, over, dark) as request:
            return Page(call_for_text(lib.posterity_page, request))

    def evidence(
        self, *, method: "_model.EvidenceMethod | None" = None, draws: int | None = None, **run: Unpack[Run]
    ) -> Result:
        """As Model.evidence, but bridge sampling uses these chains."""
        return self.model._evidence(self._native, method, draws, run)

    def predict(
        self,
        data: Data = None,
        *,
        columns: Columns | None = None,
        path: FilePath | None = None,
        code: str | None = None,
        draws: int | None = None,
        **run: Unpack[Run],
    ) -> "Fit":
        """Draws observations and generated quantities, for new data or of another program if one is given."""
        model = self.model
        if path is None and code is None:
            return model._predict(self._native, data, columns, draws, run)
        program = _model.native_program(path, code)
        other = call(lib.posterity_model_with_program, model._native, program, free=lib.posterity_model_free)
        return Fit(_model.Model._wrap(other, self)._predict(self._native, data, columns, draws, run)._native)

    def log_likelihood(self) -> Floats:
        """Of each observation, as (chain, draw, observation)."""
        shape, count = lib.posterity_fit_shape(self._native), ffi.new("size_t *")
        with native_run({}) as run:
            arguments = self._native, ffi.new("PosterityRun *", run), count
            table = call(lib.posterity_log_likelihood, *arguments, free=lib.posterity_numbers_free)
        return view(ffi.cast("double *", table), (shape.chains, shape.draws, count[0]), table)

    def to_arviz(
        self,
        *,
        dims: Mapping[str, Sequence[str]] | None = None,
        coords: Mapping[str, Any] | None = None,
        log_likelihood: bool = True,
        predictive: bool = True,
    ) -> Any:
        """An xarray.DataTree with ArviZ's groups. `dims` names a variable's axes, and `coords` labels an axis."""
        return _arviz.data_tree(self, dims or {}, coords or {}, log_likelihood, predictive)

    def save(self, path: FilePath, *, overwrite: bool = False) -> None:
        """Writes a fit folder, which must be missing or empty, or with `overwrite` may hold a fit."""
        with claim(path, overwrite) as folder:
            call(lib.posterity_fit_save, self._native, folder, 0)

    def __reduce__(self) -> tuple[Any, ...]:
        with tempfile.TemporaryDirectory() as folder:
            self.save(folder)
            return _from_files, ({file.name: file.read_bytes() for file in Path(folder).iterdir()},)


def _folder(path: FilePath, mode: int) -> Any:
    """A context that holds the folder's lock."""
    return call(lib.posterity_folder_claim, encode_path(path), mode, free=lib.posterity_folder_free)


def claim(path: FilePath, overwrite: bool) -> Any:
    return _folder(path, lib.POSTERITY_FOLDER_REPLACE if overwrite else lib.POSTERITY_FOLDER_NEW)


def _from_files(files: dict[str, bytes]) -> Fit:
    with tempfile.TemporaryDirectory() as folder:
        for name, content in files.items():
            Path(folder, name).write_bytes(content)
        return load(folder)


def load(path: FilePath) -> Fit:
    """Reads a fit folder, whether `Fit.save` or the command wrote it."""
    return Fit(call(lib.posterity_fit_load, encode_path(path), 0, free=lib.posterity_fit_free))


def resume(
    path: FilePath, *, threads: int | None = None, progress: bool | Callable[[Progress], object] | None = None
) -> Fit:
    """Finishes and saves a run of `sample(output=path)`, or of the command, that was stopped."""
    with (
        native_run({"threads": threads, "progress": progress}) as run,
        _folder(path, lib.POSTERITY_FOLDER_RESUME) as folder,
    ):
        options = ffi.new("PosterityRun *", run), ffi.new("PosterityModelOptions *", {"print": _model.on_print})
        native = call(lib.posterity_resume, folder, *options, free=lib.posterity_fit_free)
        call(lib.posterity_fit_save, native, folder, run["threads"])
    return Fit(native)._judged()


def from_cmdstan(*paths: FilePath) -> Fit:
    """Reads the CSV files of one CmdStan run, to summarise or draw them."""
    files = encode_all(map(os.fsencode, paths))
    return Fit(call(lib.posterity_fit_import, len(paths), files, 0, free=lib.posterity_fit_free))


def compare(fits: Mapping[str, Fit] | Sequence[Fit], **run: Unpack[Run]) -> Result:
    """Compares fits of the same data by Bayes factors and by leave-one-out cross-validation."""
    if not isinstance(fits, Mapping):
        fits = {f"fit {number}": fit for number, fit in enumerate(fits, 1)}
    natives = [fit._native for fit in fits.values()]
    with native_run(run) as fields:
        arguments = len(natives), natives, encode_all(fits), ffi.new("PosterityRun *", fields)
        return report_result(call(lib.posterity_compare, *arguments, free=lib.posterity_report_free))
