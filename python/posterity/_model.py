"""Programs and models, with a method for each command that starts from one."""

import os
import sys
from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal, NamedTuple, Unpack, get_args

import numpy as np
from numpy.typing import ArrayLike

from . import _fit
from ._data import Columns, Data, Entry, Labels, entries, native_data
from ._native import (
    Error,
    FilePath,
    Floats,
    call,
    call_for_text,
    callback,
    choice,
    decode,
    doubles,
    encode,
    encode_path,
    ffi,
    lib,
    listed,
    warn,
)
from ._results import Result, report_result
from ._run import Run, native_options

EvidenceMethod = Literal["exact", "bridge", "smc", "prior", "laplace"]


class LogDensity(NamedTuple):
    lp: Floats
    grad: Floats
    constrained: Floats


@callback("void(void *, const char *)")
def on_print(_context: Any, line: Any) -> None:
    sys.stderr.write(decode(line) + "\n")


def _joined(names: Sequence[str]) -> Any:
    return encode((names if isinstance(names, str) else ",".join(names)) or None)


def _parse(code: str, name: str) -> Any:
    return call(lib.posterity_program_parse, encode(code), encode_path(name), free=lib.posterity_program_free)


def native_program(path: FilePath | None, code: str | None) -> Any:
    if (path is None) == (code is None):
        raise TypeError("give either a program's path or code=")
    if isinstance(path, str) and "{" in path and not os.path.exists(path):
        raise Error("the first argument is a file's path; give a program's text as code=")
    if path is None:
        program = _parse(code or "", "model.stan")
    else:
        program = call(lib.posterity_program_read, encode_path(path), free=lib.posterity_program_free)
    for warning in listed(lib.posterity_program_warning, program):
        warn(warning)
    return program


def check(path: FilePath | None = None, *, code: str | None = None) -> None:
    """Raises Error unless the program's syntax and types are right. Making a Model checks its data too."""
    native_program(path, code)


@dataclass(frozen=True)
class _Recipe:
    """All that makes a model again."""

    name: str
    code: str  # with its included files in place
    data: list[Entry]
    seed: int
    instruction_set: str | None
    settled: list[tuple[int, int]]
    renumbered: bool = False  # whether the settled lines are counted in another text than `code`

    def bind(self, program: Any) -> Any:
        options = {"seed": self.seed, "instruction_set": encode(self.instruction_set), "print": on_print}
        arguments = program, native_data(self.data), ffi.new("PosterityModelOptions *", options)
        model = call(lib.posterity_model_create, *arguments, free=lib.posterity_model_free)
        for line, side in self.settled:
            call(lib.posterity_model_settle, model, line, side)
        return model


def _remake(recipe: _Recipe) -> "Model":
    return Model._wrap(recipe.bind(_parse(recipe.code, recipe.name)), recipe)


class Model:
    """A Stan program bound to its data. It never changes, so threads may share it.

    `data` is a dict, a pandas or Polars frame, a file's path or a list of those. `columns` fills variables from
    columns of other names, and `labels` orders a column's labels. `seed` is for random draws in transformed data only.

    Each method also takes `seed`, `threads`, `init` and `progress`. An option left at None has the command's default.
    """

    _origin: "_Recipe | _fit.Fit"

    def __init__(
        self,
        path: FilePath | None = None,
        data: Data = None,
        *,
        code: str | None = None,
        columns: Columns | None = None,
        labels: Labels | None = None,
        seed: int = 0,
        instruction_set: Literal["avx512", "avx2", "baseline"] | None = None,
        prior_lines: Iterable[int] = (),
        likelihood_lines: Iterable[int] = (),
    ) -> None:
        program = native_program(path, code)
        settled = [(line, lib.POSTERITY_PRIOR) for line in prior_lines]
        settled += [(line, lib.POSTERITY_LIKELIHOOD) for line in likelihood_lines]
        whole = call_for_text(lib.posterity_program_text, program)
        recipe = _Recipe(
            os.fspath(path or "model.stan"), whole, entries(data, columns, labels), seed, instruction_set, settled
        )
        self._native = recipe.bind(program)
        if settled:
            original = Path(path).read_bytes() if path else (code or "").encode()
            recipe = replace(recipe, renumbered=original.count(b"\n") != whole.count("\n"))
        self._origin = recipe

    @classmethod
    def _wrap(cls, native: Any, origin: "_Recipe | _fit.Fit") -> "Model":
        model = cls.__new__(cls)
        model._native, model._origin = native, origin
        return model

    def __reduce__(self) -> tuple[Any, ...]:
        if not isinstance(self._origin, _Recipe):
            return getattr, (self._origin, "model")
        if self._origin.renumbered:
            raise Error("a model with both #include and settled lines cannot be pickled")
        return _remake, (self._origin,)

    def __repr__(self) -> str:
        return f"<posterity.Model of dimension {self.dimension}>"

    @property
    def dimension(self) -> int:
        """Of the unconstrained space."""
        return int(lib.posterity_model_dimension(self._native))

    @property
    def notes(self) -> list[str]:
        """What was done with the data unasked."""
        return list(listed(lib.posterity_model_note, self._native))

    def check(self) -> Result:
        """Which statements are prior and which likelihood, and whether the prior is proper."""
        return Result(*(call_for_text(f, self._native) for f in (lib.posterity_split_json, lib.posterity_split_text)))

    def logp(self, points: ArrayLike) -> LogDensity:
        """Evaluates unconstrained points, whose coordinates lie along the last axis."""
        x = np.ascontiguousarray(points, dtype=np.float64)
        if x.shape[-1] != self.dimension:
            raise Error(f"each point has {x.shape[-1]} values, but the model's dimension is {self.dimension}")
        width = lib.posterity_model_parameter_count(self._native)
        result = LogDensity(np.empty(x.shape[:-1]), np.empty(x.shape), np.empty((*x.shape[:-1], width)))
        call(lib.posterity_log_density, self._native, result.lp.size, *(doubles(a.reshape(-1)) for a in (x, *result)))
        return result

    def _run(self, method: Any, kind: str, defaults: Any, run: Run, **given: Any) -> "_fit.Fit":
        with native_options(kind, defaults, run, **given) as options:
            return _fit.Fit(call(method, self._native, options, free=lib.posterity_fit_free), self)._judged()

    def sample(
        self,
        *,
        chains: int | None = None,
        draws: int | None = None,
        warmup: int | None = None,
        keep_warmup: bool = False,
        max_depth: int | None = None,
        target_acceptance: float | None = None,
        algorithm: Literal["nuts", "metropolis"] | None = None,
        proposal_sd: float | None = None,
        proposal: str | None = None,
        thin: int = 1,
        keep: Sequence[str] = (),
        output: FilePath | None = None,
        overwrite: bool = False,
        checkpoint: float | None = None,
        **run: Unpack[Run],
    ) -> "_fit.Fit":
        """Draws from the posterior by Markov chain Monte Carlo. With `output` it saves as it goes, for `resume`."""
        if (proposal_sd is not None) + (proposal is not None) + (algorithm == "nuts") > 1:
            raise ValueError('proposal_sd, proposal and algorithm="nuts" exclude one another')
        if proposal_sd is not None or proposal is not None:
            algorithm = algorithm or "metropolis"
        algorithms = {"nuts": lib.POSTERITY_NUTS, "metropolis": lib.POSTERITY_METROPOLIS}
        given = {
            "chains": chains,
            "draws": draws,
            "warmup": warmup,
            "keep_warmup": keep_warmup,
            "max_depth": max_depth,
            "target_acceptance": target_acceptance,
            "algorithm": choice("algorithm", algorithm, algorithms),
            "proposal_sd": proposal_sd,
            "proposal": encode(proposal),
        }
        with (
            native_options("PosteritySampleOptions", lib.posterity_sample_defaults(), run, **given) as options,
            nullcontext(ffi.NULL) if output is None else _fit.claim(output, overwrite) as folder,
        ):
            fields = {"keep": _joined(keep), "thin": thin, "folder": folder, "checkpoint_seconds": checkpoint or 0}
            arguments = self._native, options, ffi.new("PosterityRecording *", fields)
            native = call(lib.posterity_sample_recorded, *arguments, free=lib.posterity_fit_free)
            if folder:
                call(lib.posterity_fit_save, native, folder, options.run.threads)
        return _fit.Fit(native, self)._judged()

    def optimize(
        self, *, mle: bool = False, marginal: Sequence[str] = (), starts: int | None = None, **run: Unpack[Run]
    ) -> "_fit.Fit":
        """Finds the most probable values, or with `mle` the most likely. The fit has that one draw."""
        method = lib.posterity_optimize, "PosterityOptimizeOptions", lib.posterity_optimize_defaults()
        return self._run(*method, run, mle=mle, marginal=_joined(marginal), starts=starts)

    def _approximate(self, family: int | None, draws: int | None, run: Run) -> "_fit.Fit":
        method = lib.posterity_approximate, "PosterityApproximateOptions", lib.posterity_approximate_defaults()
        return self._run(*method, run, family=family, draws=draws)

    def laplace(self, *, draws: int | None = None, **run: Unpack[Run]) -> "_fit.Fit":
        """Draws from the normal approximation at the posterior's mode."""
        return self._approximate(lib.POSTERITY_LAPLACE, draws, run)

    def variational(
        self,
        *,
        family: Literal["meanfield", "fullrank", "pathfinder"] | None = None,
        draws: int | None = None,
        **run: Unpack[Run],
    ) -> "_fit.Fit":
        """Fits a normal approximation to the posterior, checks it and draws from it."""
        families = {
            "meanfield": lib.POSTERITY_MEAN_FIELD,
            "fullrank": lib.POSTERITY_FULL_RANK,
            "pathfinder": lib.POSTERITY_PATHFINDER,
        }
        return self._approximate(choice("family", family, families), draws, run)

    def exact(self, *, draws: int | None = None, **run: Unpack[Run]) -> "_fit.Fit":
        """Gives the posterior and the evidence in closed form, or raises Error where there is none."""
        return self._run(lib.posterity_exact, "PosterityExactOptions", lib.posterity_exact_defaults(), run, draws=draws)

    def _evidence(self, fit: Any, method: str | None, draws: int | None, run: Run) -> Result:
        methods = {name: getattr(lib, f"POSTERITY_EVIDENCE_{name.upper()}") for name in get_args(EvidenceMethod)}
        given = {"fit": fit, "method": choice("method", method, methods), "draws": draws}
        with native_options("PosterityEvidenceOptions", {}, run, **given) as options:
            return report_result(call(lib.posterity_evidence, self._native, options, free=lib.posterity_report_free))

    def evidence(self, *, method: EvidenceMethod | None = None, draws: int | None = None, **run: Unpack[Run]) -> Result:
        """Finds the log probability of the data, with its error."""
        return self._evidence(None, method, draws, run)

    def _predict(self, fit: Any, data: Data, columns: Columns | None, draws: int | None, run: Run) -> "_fit.Fit":
        fresh = None if data is None else native_data(entries(data, columns))
        return self._run(lib.posterity_predict, "PosterityPredictOptions", {}, run, fit=fit, data=fresh, draws=draws)

    def predict_prior(
        self, data: Data = None, *, columns: Columns | None = None, draws: int | None = None, **run: Unpack[Run]
    ) -> "_fit.Fit":
        """Draws parameters from the prior, then observations and generated quantities. See also Fit.predict."""
        return self._predict(None, data, columns, draws, run)
