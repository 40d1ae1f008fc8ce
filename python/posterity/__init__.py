"""Bayesian inference on Stan programs, with no compiler at run time.

model = posterity.Model("coin.stan", data={"n": 100, "h": 61, "a": 10, "b": 10})
fit = model.sample(seed=1)
fit["theta"].mean()
"""

from ._fit import Fit, compare, from_cmdstan, load, resume
from ._model import LogDensity, Model, check
from ._native import Error, PosterityWarning, version
from ._results import Figure, Page, Result
from ._run import Progress

__version__ = version()
__all__ = [
    "Error",
    "Figure",
    "Fit",
    "LogDensity",
    "Model",
    "Page",
    "PosterityWarning",
    "Progress",
    "Result",
    "check",
    "compare",
    "from_cmdstan",
    "load",
    "resume",
]
