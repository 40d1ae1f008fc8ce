"""Models with thousands of parameters: the ways that only they take, and the methods that refuse them."""

import json

import numpy as np
import pytest
from pytest import approx
from scipy import optimize, stats

MEANS = """data { int N; vector[N] y; } parameters { vector[N] m; real<lower=0> unused; }
    model { unused ~ gamma(9, 9); m ~ student_t(9, 0, 1); y ~ normal(m, 1); }"""


def noise(count, seed=1):
    return np.random.default_rng(seed).normal(size=count)


@pytest.mark.parametrize(
    ("command", "options", "limit", "advice"),
    [
        ("sample", ["--algorithm", "metropolis"], 2000, "NUTS"),
        ("evidence", ["--method", "smc"], 2000, "--method bridge"),
        ("evidence", [], 10000, "compare"),
        ("evidence", ["--method", "prior"], 10000, "compare"),
        ("laplace", [], 3000, "variational"),
        ("variational", ["--family", "fullrank"], 1000, "mean-field"),
    ],
)
def test_a_quadratic_method_names_its_limit(posterity, command, options, limit, advice):
    message = posterity.refusal(MEANS, {"N": limit, "y": noise(limit)}, *options, command=command)
    assert f"at most {limit} parameters, and this model has {limit + 1}" in message
    assert advice in message


def test_gibbs_steps_name_their_limit(posterity):
    model = "parameters { array[5001] int<lower=0, upper=1> z; } model { 900 ~ poisson(sum(z)); }"
    assert "5001 discrete parameters would have to be updated one after another" in posterity.refusal(model)


def test_compare_cross_validates_where_there_can_be_no_evidence(posterity):
    options = ["--chains", 1, "--warmup", 5, "--draws", 6, "--max-depth", 2]
    fit = posterity.sample(MEANS, {"N": 10000, "y": noise(10000)}, *options)
    found = json.loads(posterity.run("compare", fit.folder, "--json").stdout)
    assert found["observations"] == 10000 and found["models"][0]["log_evidence"] is None
    assert "bridge sampling takes at most 10000 parameters" in found["verdict"]


BLOCKS = """data { int N; vector[N] y; array[N] int own, partner; vector[N] weight; }
    parameters { real<lower=0> tau; vector[N] m; }
    model { m ~ normal(0, tau); y ~ normal(m[own] + weight .* m[partner], 1); }"""


def chains_of(sizes):
    """Each observation ties an effect to the next one of its chain. The effects are numbered at random."""
    count = sum(sizes)
    own = np.random.default_rng(2).permutation(count)
    weight = np.full(count, 0.7)
    weight[np.cumsum(sizes) - 1] = 0
    return {"N": count, "y": 2 * noise(count), "own": own + 1, "partner": np.roll(own, -1) + 1, "weight": weight}


@pytest.mark.parametrize("sizes", [[1] * 600, [2] * 300, [1, 2, 3, 7] * 45], ids=["single", "pairs", "mixed"])
def test_many_groups_are_integrated_out(posterity, sizes):
    data = chains_of(sizes)
    design = np.eye(data["N"]) + np.diag(data["weight"][:-1], 1)
    spreads, axes = np.linalg.eigh(design @ design.T)
    rotated = axes.T @ data["y"]
    best = optimize.minimize_scalar(
        lambda tau: -stats.norm.logpdf(rotated, 0, np.sqrt(1 + tau**2 * spreads)).sum(), bounds=(0.1, 9)
    )
    fit = posterity.fit("optimize", BLOCKS, data, "--marginal", "tau", "--starts", 1)
    assert fit["estimate"]["tau"] == approx(best.x, rel=1e-4)
    assert fit["log_density"] == approx(-best.fun, abs=1e-5)


def test_many_groups_are_integrated_by_quadrature(posterity):
    model = """data { int N; array[N] int k; } parameters { real<lower=0> a, b; vector<lower=0, upper=1>[N] p; }
        model { p ~ beta(a, b); k ~ binomial(6, p); }"""
    counts = stats.betabinom.rvs(6, 2, 3, size=250, random_state=1)
    best = optimize.minimize(lambda x: -stats.betabinom.logpmf(counts, 6, *x).sum(), [2, 3], method="Nelder-Mead")
    fit = posterity.fit("optimize", model, {"N": 250, "k": counts}, "--marginal", "a,b")
    assert fit["integration"] == "quadrature"
    assert [fit["estimate"]["a"], fit["estimate"]["b"]] == approx(best.x, rel=1e-3)
    assert fit["log_density"] == approx(-best.fun, abs=1e-5)


def test_one_long_chain_among_groups_is_found(posterity):
    message = posterity.refusal(BLOCKS, chains_of([2] * 900 + [501]), "--marginal", "tau", command="optimize")
    assert "more than 500 of the parameters to integrate out depend on one another" in message


def test_many_maxima_on_bounds_are_told_from_many_far_from_zero(posterity):
    model = """data { int N; array[N] int k; vector[N] y; } parameters { vector<lower=0, upper=1>[N] p; vector[N] m; }
        model { k ~ binomial(2, p); y ~ normal(m, 1); }"""
    data = {"N": 1600, "k": np.arange(1600) % 3, "y": 50 + noise(1600)}
    fit = posterity.fit("optimize", model, data, "--starts", 1)
    estimates = np.array(list(fit["estimate"].values()))
    assert estimates == approx(np.concatenate([data["k"] / 2, data["y"]]), abs=1e-4)
    assert sorted(fit["boundary"]) == sorted(f"p[{n + 1}]" for n in range(1600) if n % 3 != 1)


def test_a_large_pool_of_pathfinder_is_drawn_again_as_it_was(posterity):
    model = """parameters { vector[4200] m; } model { m ~ normal(1, 2); if (m[1] < 0) reject("low"); }"""
    draws = posterity.fit("variational", model, None, "--family", "pathfinder", "--draws", 20).draws()
    values = np.array([column[0] for name, column in draws.items() if name.startswith("m.")])
    assert draws["lp__"][0] == approx(stats.norm.logpdf(values, 1, 2).sum(axis=0), abs=1e-2)
    assert len(set(draws["lp__"][0])) > 1


def test_a_long_ordered_vector_is_drawn_from_its_prior(posterity):
    fit = posterity.fit("predict", "parameters { ordered[99] u; } model { u ~ uniform(0, 1); }", None, "--prior")
    assert [each["mean"] for each in fit.variables.values()] == approx(np.arange(1, 100) / 100, abs=0.004)
