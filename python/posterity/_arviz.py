"""A fit in the groups and names of ArviZ's schema."""

from collections.abc import Mapping, Sequence
from importlib import import_module
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ._native import Error, lib, version, warn

if TYPE_CHECKING:
    from ._fit import Fit

Group = dict[str, NDArray[Any]]

STATISTICS = {
    "accept_stat__": ("acceptance_rate", float),
    "stepsize__": ("step_size", float),
    "treedepth__": ("tree_depth", int),
    "n_leapfrog__": ("n_steps", int),
    "divergent__": ("diverging", bool),
}


def _draws(fit: "Fit", warmup: bool) -> tuple[Group, Group]:
    """The model's variables, and the method's."""
    read, names = fit.warmup if warmup else fit.__getitem__, set(fit)
    statistics: Group = {}
    for name in fit._variables:
        if name not in names:
            key, kind = STATISTICS.get(name, (name.removesuffix("__"), float))
            statistics[key] = read(name).astype(kind)
    return {name: read(name) for name in fit}, statistics


def _predictions(fit: "Fit", seed: int) -> tuple[Group, Group]:
    """The predictive draws, and what was observed."""
    prediction = fit.predict(seed=seed)
    observed: Group = {name: values for name in prediction if (values := fit._data(name)) is not None}
    drawn = {name: prediction[name] for name in observed}
    for name, values in observed.items():
        if drawn[name].dtype.kind == "i" and np.isfinite(values).all():
            observed[name] = values.astype(np.int64)
    return drawn, observed


def _groups(fit: "Fit", log_likelihood: bool, predictive: bool) -> dict[str, Group]:
    summary = fit.summary()
    variables, statistics = _draws(fit, False)
    if summary["method"] == "predict":
        return {"prior_predictive" if summary["prediction"] == "prior" else "posterior_predictive": variables}
    groups = {"posterior": variables, "sample_stats": statistics}
    if lib.posterity_fit_shape(fit._native).warmup:
        groups["warmup_posterior"], groups["warmup_sample_stats"] = _draws(fit, True)
    has_model = bool(lib.posterity_fit_model(fit._native))
    try:
        if log_likelihood and "log_lik" in variables:  # the program's own, by Stan's convention
            groups["log_likelihood"] = {"log_lik": variables.pop("log_lik")}
        elif log_likelihood and has_model and (table := fit.log_likelihood()).size:
            groups["log_likelihood"] = {"log_lik": table}
    except Error as error:
        warn(f"The log likelihood is left out: {error}")
    try:
        if predictive and has_model:
            groups["posterior_predictive"], groups["observed_data"] = _predictions(fit, summary["seed"])
    except Error as error:
        warn(f"The predictive draws are left out: {error}")
    return groups


def data_tree(
    fit: "Fit", dims: Mapping[str, Sequence[str]], coords: Mapping[str, Any], log_likelihood: bool, predictive: bool
) -> Any:
    try:
        xarray = import_module("xarray")
    except ImportError:
        raise ImportError("to_arviz needs xarray: pip install xarray") from None

    def dataset(group: Group, leading: list[str]) -> Any:
        arrays = {}
        labels: dict[str, Any] = {}
        for name, array in group.items():
            axes = leading + list(dims.get(name, [f"{name}_dim_{i}" for i in range(array.ndim - len(leading))]))
            arrays[name] = axes, array.copy()
            labels |= {axis: coords.get(axis, range(size)) for axis, size in zip(axes, array.shape, strict=False)}
        return xarray.Dataset(
            arrays, labels, {"inference_library": "posterity", "inference_library_version": version()}
        )

    groups = {name: group for name, group in _groups(fit, log_likelihood, predictive).items() if group}
    return xarray.DataTree.from_dict(
        {name: dataset(group, [] if name == "observed_data" else ["chain", "draw"]) for name, group in groups.items()}
    )
