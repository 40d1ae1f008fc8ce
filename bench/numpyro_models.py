"""The programs of bench/models for NumPyro, vectorised as its users would write them, with the same parameters.

`drug` is left out: with JAX's `odeint` its sampling takes many minutes.
"""

from typing import Any

import jax
import jax.numpy as jnp
import numpyro.distributions as dist
from jax.scipy.special import logsumexp
from numpyro import factor, sample

Data = dict[str, Any]


def ordered_normal(name: str, scale: float, size: int) -> Any:
    x = sample(name, dist.ImproperUniform(dist.constraints.ordered_vector, (), (size,)))
    factor(f"{name}_prior", dist.Normal(0, scale).log_prob(x).sum())
    return x


def predictor(d: Data, intercept: Any, slope: Any) -> Any:
    return sample("alpha", intercept) + d["X"] @ sample("beta", slope.expand([d["K"]]))


def regression(d: Data) -> None:
    mu = predictor(d, dist.Normal(0, 10), dist.Normal(0, 2.5))
    sample("y", dist.Normal(mu, sample("sigma", dist.Exponential(0.5))), obs=d["y"])


def logistic(d: Data) -> None:
    sample("y", dist.BernoulliLogits(predictor(d, dist.Normal(0, 5), dist.StudentT(4, 0, 2.5))), obs=d["y"])


def counts(d: Data) -> None:
    eta = d["log_exposure"] + predictor(d, dist.Normal(0, 3), dist.Normal())
    eta += sample("z", dist.Normal().expand([d["J"]]))[d["site"] - 1] * sample("tau", dist.HalfNormal())
    sample("y", dist.NegativeBinomial2(jnp.exp(eta), sample("phi", dist.Gamma(2, 0.2))), obs=d["y"])


def survival(d: Data) -> None:
    log_scale = predictor(d, dist.Normal(0, 3), dist.Normal())
    shape = sample("shape", dist.LogNormal())
    z = shape * (jnp.log(d["time"]) - log_scale)
    factor("time", ((1 - d["censored"]) * (jnp.log(shape) + z) - jnp.exp(z)).sum())


def hierarchical(d: Data) -> None:
    a, b = (
        sample(
            x,
            dist.Normal(sample(f"mu_{x}", dist.Normal(0, 5)), sample(f"tau_{x}", dist.HalfNormal(2))).expand([d["J"]]),
        )[d["clinic"] - 1]
        for x in "ab"
    )
    sample("y", dist.Normal(a + b * d["dose"], sample("sigma", dist.HalfNormal(2))), obs=d["y"])


def item_response(d: Data) -> None:
    ability = sample("ability", dist.Normal().expand([d["P"]]))[d["pupil"] - 1]
    difficulty = sample("difficulty", dist.Normal(0, 1.5).expand([d["Q"]]))[d["question"] - 1]
    discrimination = sample("discrimination", dist.LogNormal(0, 0.4).expand([d["Q"]]))[d["question"] - 1]
    sample("correct", dist.BernoulliLogits(discrimination * (ability - difficulty)), obs=d["correct"])


def mixture(d: Data) -> None:
    weight = sample("weight", dist.Dirichlet(jnp.full(d["K"], 5.0)))
    parts = dist.Normal(ordered_normal("mu", 5, d["K"]), sample("sigma", dist.LogNormal(0, 0.5).expand([d["K"]])))
    factor("y", logsumexp(jnp.log(weight) + parts.log_prob(d["y"][:, None]), axis=1).sum())


def hidden_markov(d: Data) -> None:
    moves = jnp.log(sample("transition", dist.Dirichlet(jnp.full((d["K"], d["K"]), 2.0))))
    states = dist.Normal(ordered_normal("mu", 4, d["K"]), sample("sigma", dist.LogNormal(0, 0.5)))
    seen = states.log_prob(d["y"][:, None])
    last, _ = jax.lax.scan(lambda before, now: (logsumexp(before[:, None] + moves, 0) + now, None), seen[0], seen[1:])
    factor("y", logsumexp(last))


def volatility(d: Data) -> None:
    drift, baseline = sample("drift", dist.Normal()), sample("baseline", dist.HalfNormal())
    persistence, share = sample("persistence", dist.Beta(5, 2)), sample("news_share", dist.Beta(2, 5))
    nu = sample("nu", dist.ImproperUniform(dist.constraints.greater_than(2), (), ()))
    factor("nu_prior", dist.Gamma(2, 0.1).log_prob(nu))
    _, v = jax.lax.scan(
        lambda v, r: (baseline + persistence * (share * (r - drift) ** 2 + (1 - share) * v), v), 1.0, d["r"]
    )
    sample("r", dist.StudentT(nu, drift, jnp.sqrt(v)), obs=d["r"])


def gaussian_process(d: Data) -> None:
    gaps = (d["x"][:, None] - d["x"]) / sample("length_scale", dist.InverseGamma(5, 5))
    covariance = sample("amplitude", dist.HalfNormal(2)) ** 2 * jnp.exp(-0.5 * gaps**2)
    covariance += sample("sigma", dist.LogNormal(-1, 1)) ** 2 * jnp.eye(d["N"])
    sample("y", dist.MultivariateNormal(0, covariance), obs=d["y"])


def multivariate(d: Data) -> None:
    beta = sample("beta", dist.Normal(0, 2).expand([d["D"], d["K"]]))
    root = sample("scale", dist.Exponential().expand([d["D"]]))[:, None] * sample("L", dist.LKJCholesky(d["D"], 2))
    sample("y", dist.MultivariateNormal(d["x"] @ beta.T, scale_tril=root), obs=d["y"])
