"""Seeded data for the models in bench/models: one function for each, under the model's name."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.integrate import solve_ivp
from scipy.special import expit

Data = dict[str, Any]


# A model with discrete parameters shares the data of its twin, in which they are summed out.
TWINS = {"mixture_labels": "mixture"}


def predictors(rng: Generator, rows: int, columns: int) -> NDArray[np.float64]:
    """With a shared factor, as real predictors have."""
    return 0.8 * rng.normal(size=(rows, columns)) + 0.6 * rng.normal(size=(rows, 1))


def regression(rng: Generator) -> Data:
    x = predictors(rng, 1000, 10)
    return {"N": 1000, "K": 10, "X": x, "y": rng.normal(3 + x @ rng.normal(size=10), 1.5)}


def hierarchical(rng: Generator) -> Data:
    clinic, dose = rng.integers(60, size=3000), rng.normal(size=3000)
    a, b = rng.normal(2, 1, 60), rng.normal(-1, 0.5, 60)
    return {"N": 3000, "J": 60, "clinic": clinic + 1, "dose": dose, "y": rng.normal(a[clinic] + b[clinic] * dose, 0.8)}


def logistic(rng: Generator) -> Data:
    x = predictors(rng, 2000, 8)
    return {"N": 2000, "K": 8, "X": x, "y": rng.binomial(1, expit(-0.5 + x @ rng.normal(0, 0.6, 8)))}


def counts(rng: Generator) -> Data:
    x, site, exposure = predictors(rng, 600, 3), rng.integers(40, size=600), rng.normal(0, 0.5, 600)
    mean = np.exp(exposure + 1 + x @ [0.4, -0.3, 0.1] + rng.normal(0, 0.4, 40)[site])
    y = rng.poisson(rng.gamma(4, mean / 4))
    return {"N": 600, "K": 3, "J": 40, "X": x, "log_exposure": exposure, "site": site + 1, "y": y}


def mixture(rng: Generator) -> Data:
    label = rng.choice(2, size=1000, p=[0.35, 0.65])
    return {"N": 1000, "K": 2, "y": rng.normal(np.array([-2, 1.5])[label], np.array([0.7, 1.1])[label])}


def volatility(rng: Generator) -> Data:
    variance, returns = 1.0, []
    for shock in rng.standard_t(7, 500):
        returns.append(0.05 + shock * np.sqrt(variance))
        variance = 0.15 + 0.15 * (returns[-1] - 0.05) ** 2 + 0.65 * variance
    return {"T": 500, "r": returns}


def hidden_markov(rng: Generator) -> Data:
    state = np.cumsum(rng.random(300) < 0.12) % 2
    return {"T": 300, "K": 2, "y": rng.normal(3.0 * state - 1, 0.9)}


def survival(rng: Generator) -> Data:
    x = predictors(rng, 800, 4)
    life, follow_up = np.exp(1 + x @ [0.5, -0.4, 0.2, 0]) * rng.weibull(1.4, 800), rng.uniform(1, 8, 800)
    return {"N": 800, "K": 4, "X": x, "time": np.minimum(life, follow_up), "censored": (life > follow_up).astype(int)}


def gaussian_process(rng: Generator) -> Data:
    x = np.sort(rng.uniform(-5, 5, 50))
    return {"N": 50, "x": x, "y": rng.normal(np.sin(1.3 * x) + 0.2 * x, 0.3)}


def drug(rng: Generator) -> Data:
    hours = np.geomspace(0.25, 16, 20)
    course = solve_ivp(
        lambda _, a: [-1.2 * a[0], 1.2 * a[0] - 1.1 * a[1] / (2.5 + a[1])], (0, 16), [10, 0], t_eval=hours, rtol=1e-8
    )
    return {"T": 20, "dose": 10, "hours": hours, "measured": rng.normal(course.y[1], 0.3)}


def item_response(rng: Generator) -> Data:
    pupil, question = np.nonzero(rng.random((150, 25)) < 0.8)
    gap = rng.normal(size=150)[pupil] - rng.normal(size=25)[question]
    correct = rng.binomial(1, expit(rng.lognormal(0, 0.3, 25)[question] * gap))
    return {"N": len(pupil), "P": 150, "Q": 25, "pupil": pupil + 1, "question": question + 1, "correct": correct}


def multivariate(rng: Generator) -> Data:
    x = predictors(rng, 200, 3)
    return {"N": 200, "K": 3, "D": 4, "x": x, "y": x @ rng.normal(size=(3, 4)) + predictors(rng, 200, 4)}


def lay_out(folder: Path) -> None:
    """Writes NAME/model.stan and NAME/data.json for each model."""
    for model in (Path(__file__).parent / "models").glob("*.stan"):
        name = TWINS.get(model.stem, model.stem)
        simulate: Callable[[Generator], Data] = globals()[name]
        data = simulate(np.random.default_rng(list(name.encode())))
        case = folder / model.stem
        case.mkdir(parents=True, exist_ok=True)
        (case / "model.stan").write_text(model.read_text())
        if model.stem in TWINS:
            (case / "marginal.stan").write_text(model.with_stem(name).read_text())
        (case / "data.json").write_text(json.dumps(data, default=lambda array: array.tolist()))
