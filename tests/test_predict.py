"""Predictions from the terms, on old and new data, against the distributions that they must have."""

import json

import numpy as np
import pytest
from conftest import Fit
from pytest import approx
from scipy import stats

X = np.array([1.0, 2.0, 4.0, 9.0])
ROWS = {"N": 4, "x": X, "y": 3 + 2 * X}
LINE = """data { int N; vector[N] x, y; } transformed data { %s } parameters { real a, b; }
model { a ~ normal(0, 100); b ~ normal(0, 100); y ~ normal(a + b * %s, 0.001); }
generated quantities { real total = a + b; real fit = normal_lpdf(y | a, 1); }"""


def predict(posterity, fit, *options):
    report = json.loads(posterity.run("predict", fit.folder, "--seed", 2, "--json", *options).stdout)
    return Fit(report, posterity.folder / report["output"])


def prior(posterity, model, data=None):
    return posterity.fit("predict", model, data, "--prior")


def assert_follows(draws, cdf):
    assert stats.kstest(draws.ravel(), cdf).pvalue > 1e-4


def assert_counts_follow(draws, chances):
    """`chances` are those of 0, 1, 2, ..., and need not add up to 1."""
    seen = np.bincount(draws.ravel().astype(int), minlength=len(chances))
    assert np.abs(np.cumsum(seen / seen.sum() - chances / chances.sum())).max() < 2.2 / np.sqrt(seen.sum())
    assert not seen[chances == 0].any()


def test_the_coin_from_its_posterior_its_prior_and_its_estimate(posterity, examples):
    coin, data, heads = examples / "coin.stan", examples / "coin.json", np.arange(101)
    fit = posterity.fit("exact", coin, data)
    [draws] = predict(posterity, fit).draws().values()
    assert_counts_follow(draws, stats.betabinom.pmf(heads, 100, 71, 49))
    *_, draws = predict(posterity, fit, "--prior").draws().values()
    assert_counts_follow(draws, stats.betabinom.pmf(heads, 100, 10, 10))
    plug_in = predict(posterity, posterity.fit("optimize", coin, data))
    assert plug_in["prediction"] == "plug_in"
    assert_counts_follow(*plug_in.draws().values(), stats.binom.pmf(heads, 100, 70 / 118))
    sampled_first = posterity.fit("predict", coin, data)
    assert sampled_first["chains"] > 1
    assert next(iter(sampled_first.variables.values()))["mean"] == approx(100 * 71 / 120, abs=0.7)
    assert "not a fit" in posterity.run("predict", plug_in.folder, status=1).stderr


def test_a_program_without_parameters_is_plain_monte_carlo(posterity):
    model = """generated quantities { real u = uniform_rng(0, 1); int tries = 1; while (bernoulli_rng(0.75)) tries += 1; }"""
    fit = posterity.fit("predict", model, None, "--draws", 2000)
    assert fit["prediction"] == "monte_carlo"
    assert fit.variables["u"]["mcse"] == approx(np.sqrt(1 / 12 / 2000), rel=0.2)
    assert fit.variables["tries"]["mean"] == approx(4, abs=4 * np.sqrt(12 / 2000))


def test_the_prior_is_drawn_in_ancestral_order_within_its_bounds(posterity):
    model = """parameters { vector[20] x; real<lower=0> s; real<lower=1, upper=3> flat; ordered[3] c; real<lower=s> t;
        simplex[3] p; real<lower=0> h; int<lower=1, upper=3> k; }
      model { x[2:20] ~ normal(x[1:19], 1); x[1] ~ normal(5, 1); t ~ exponential(1) T[s, ]; s ~ cauchy(0, 1);
        c ~ normal(0, 1); h ~ normal(0, s); k ~ poisson(2); }"""
    draws = prior(posterity, model).draws()
    assert_follows(draws["x.20"], stats.norm(5, np.sqrt(20)).cdf)
    assert_follows(draws["s"], stats.halfcauchy.cdf)
    assert_follows(draws["t"] - draws["s"], stats.expon.cdf)
    assert_follows(draws["h"] / draws["s"], stats.halfnorm.cdf)
    assert_follows(draws["flat"], stats.uniform(1, 2).cdf)
    assert_follows(draws["c.3"], lambda c: stats.norm.cdf(c) ** 3)
    assert_follows(draws["p.2"], stats.beta(1, 2).cdf)
    assert_counts_follow(draws["k"], np.array([0, 2, 2, 4 / 3]))


def test_truncation_is_honoured(posterity):
    model = """data { vector[20] far; real both, below; int count, few; } model { far ~ normal(0, 1) T[30, ];
        both ~ gamma(2, 1) T[1, 2]; below ~ logistic(0, 1) T[, -1]; count ~ poisson(0.5) T[1, ]; few ~ poisson(4) T[2, 5]; }"""
    draws = prior(posterity, model, {"far": [31] * 20, "both": 1.5, "below": -2, "count": 1, "few": 3}).draws()
    assert_follows(draws["far.7"], stats.truncnorm(30, np.inf).cdf)
    assert abs(np.corrcoef(draws["far.7"], draws["far.8"])[0, 1]) < 0.07
    gamma = stats.gamma(2).cdf
    assert_follows(draws["both"], lambda x: (gamma(x) - gamma(1)) / (gamma(2) - gamma(1)))
    assert_follows(draws["below"], lambda x: stats.logistic.cdf(x) / stats.logistic.cdf(-1))
    k = np.arange(12)
    assert_counts_follow(draws["count"], stats.poisson.pmf(k, 0.5) * (k >= 1))
    assert_counts_follow(draws["few"], stats.poisson.pmf(k, 4) * (k >= 2) * (k <= 5))


def test_an_observed_variable_is_drawn_after_those_it_uses(posterity):
    model = "data { real y, x; } model { y ~ normal(x, 1); x ~ normal(0, 1); }"
    fit = prior(posterity, model, {"x": 50, "y": 50})
    assert_follows(fit.draws()["y"] - fit.draws()["x"], stats.norm.cdf)
    assert fit["notes"] == []


def test_an_autoregression_is_one_step_ahead_and_says_so(posterity):
    model = """data { vector[4] y; } transformed data { vector[3] lag = y[1:3]; }
        model { for (t in 2:4) y[t] ~ normal(lag[t - 1], 1); }"""
    fit = prior(posterity, model, {"y": [10, 20, 30, 40]})
    assert list(fit.variables) == ["y[2]", "y[3]", "y[4]"]
    assert_follows(fit.draws()["y.4"], stats.norm(30).cdf)
    assert "one step ahead" in fit["notes"][0]


def test_containers_glms_and_the_users_own_distributions(posterity):
    model = """functions { real wide_lpdf(real y, real m) { return -abs(y - m) - log(2); }
        real wide_rng(real m) { return double_exponential_rng(m, 1); } }
      data { array[2] vector[2] v; array[3] int counts; array[2] int c, b; real w; }
      model { v ~ multi_normal([1, 2]', [[1, 0.5], [0.5, 4]]); counts ~ multinomial([0.2, 0.3, 0.5]');
        c ~ categorical([0.1, 0.9]'); b ~ bernoulli_logit_glm([[0], [2]], -1, [1]'); w ~ wide(3); }"""
    draws = prior(posterity, model, {"v": [[0, 0]] * 2, "counts": [1, 2, 3], "c": [1, 1], "b": [0, 0], "w": 0}).draws()
    assert_follows(draws["v.1.2"], stats.norm(2, 2).cdf)
    assert_counts_follow(draws["counts.2"], stats.binom.pmf(np.arange(7), 6, 0.3))
    assert_counts_follow(draws["c.2"], np.array([0, 0.1, 0.9]))
    assert_counts_follow(draws["b.2"], np.array([1, np.e]))
    assert_follows(draws["w"], stats.laplace(3).cdf)


@pytest.mark.parametrize(
    ("statement", "words"),
    [
        ("target += log_mix(0.5, normal_lpdf(y | m, 1), normal_lpdf(y | 0, 1));", "not one distribution"),
        ("target += 2 * normal_lpdf(y | m, 1);", "weight 1"),
        ("target += normal_lpdf(y | m, 1) - normal_lccdf(0 | m, 1);", "not one distribution"),
        ("if (y > 0) y ~ normal(m, 1);", "whether this runs"),
        ("y ~ normal(m, 1); y ~ normal(m, 2);", "more than one"),
        ("log(y) ~ normal(m, 1);", "not a variable"),
        ("y - m ~ normal(0, 1);", "--likelihood-line 2"),
        ("y ~ own(m);", "own_rng"),
    ],
)
def test_what_cannot_be_drawn_is_refused_by_line(posterity, statement, words):
    model = f"""functions {{ real own_lpdf(real y, real m) {{ return -abs(y - m); }} }} data {{ real y; }} parameters {{ real m; }} model {{ m ~ std_normal();
        {statement} }}"""
    message = posterity.refusal(model, {"y": 1}, "--prior", command="predict")
    assert "model.stan:2:" in message
    assert words in message


@pytest.mark.parametrize(
    ("transformed", "predictor"),
    [
        ("", "x"),
        ("real m = mean(x); vector[N] z = x - m;", "z"),
        ("vector[N] z; for (n in 1:N) z[n] = (x[n] - mean(x)) / sd(x);", "z"),
        ("matrix[N, 2] X = append_col(-x, x); vector[2] m; for (k in 1:2) m[k] = mean(X[, k]);", "(X[, 2] - m[2])"),
        ("", "(x - mean(x))"),
    ],
)
def test_new_data_keep_what_was_learnt_from_the_old(posterity, transformed, predictor):
    fit = posterity.fit("exact", LINE % (transformed, predictor), ROWS, "--draws", 50)
    new = np.array([20.0, 30, 40, 50, 60, 70])
    found = predict(posterity, fit, "--data", posterity.write("new.json", {"N": 6, "x": new}))
    assert [found.variables[f"y[{n + 1}]"]["mean"] for n in range(6)] == approx(3 + 2 * new, abs=0.02)
    assert list(found.variables)[6:] == ["total"]
    assert any("fit is left out" in note for note in found["notes"])


@pytest.mark.parametrize(
    "transformed",
    [
        "vector[N] z = x - sum(x) / N;",
        "real m = x[1]; vector[N] z = x - m;",
        "vector[N] z; { real m = 0; for (n in 1:N) m += x[n] / N; z = x - m; }",
        "vector[N] z = qr_thin_Q(to_matrix(x))[, 1];",
    ],
)
def test_what_cannot_be_kept_is_refused(posterity, transformed):
    fit = posterity.fit("exact", LINE % (transformed, "z"), ROWS, "--draws", 10)
    done = posterity.run("predict", fit.folder, "--data", posterity.write("new.json", {"N": 2, "x": [5, 6]}), status=1)
    assert "model.stan:1:" in done.stderr
    assert "learnt from the rows" in done.stderr


def test_new_data_must_fit_the_model(posterity):
    model = """data { int N; vector[N] x, y; int J; } parameters { vector[J] b; }
        model { b ~ normal(0, 1); y ~ normal(b[1] * x, 1); } generated quantities { real g = b[1]; }"""
    fit = posterity.fit("exact", model, {**ROWS, "J": 1}, "--draws", 10)
    for new, words in [
        ({"N": 2}, "needs x"),
        ({"J": 2}, "size of b"),
        ({"z": 1}, "no variable"),
        ({"J": 1, "X": X}, "case"),
    ]:
        assert (
            words in posterity.run("predict", fit.folder, "--data", posterity.write("new.json", new), status=1).stderr
        )


def test_generated_quantities_are_rerun_on_a_fit(posterity):
    model = "data { real y; } parameters { real m; } model { m ~ std_normal(); target += 2 * normal_lpdf(y | m, 1); }"
    fit = posterity.fit("exact", model, {"y": 1}, "--draws", 100)
    other = posterity.write("other.stan", model + " generated quantities { real<lower=0> twice = 2 * m; }")
    found = predict(posterity, fit, "--model", other)
    m = fit.draws()["m"]
    np.testing.assert_allclose(found.draws()["twice"], np.where(m < 0, np.nan, 2 * m))
    assert "Only the generated quantities" in found["notes"][0]
    assert f"rejected {(m < 0).sum()} draws" in found["notes"][1]
    renamed = posterity.write("other.stan", "parameters { real z; } generated quantities { real w = z; }")
    assert "not the fit's" in posterity.run("predict", fit.folder, "--model", renamed, status=1).stderr


@pytest.mark.parametrize(
    "blocks",
    [
        'model { s ~ std_normal(); if (s < 0) reject("no"); }',
        "transformed parameters { real<lower=0> u = s; } model { s ~ std_normal(); }",
    ],
)
def test_what_the_program_rejects_is_not_in_its_prior(posterity, blocks):
    fit = prior(posterity, "parameters { real s; }" + blocks)
    assert_follows(fit.draws()["s"], stats.halfnorm.cdf)
    assert "drawn again" in fit["notes"][0]


def test_arguments_out_of_range_give_no_draw(posterity):
    fit = prior(
        posterity, "data { real y; } parameters { real s; } model { s ~ std_normal(); y ~ normal(0, s); }", {"y": 1}
    )
    assert (np.isnan(fit.draws()["y"]) == (fit.draws()["s"] < 0)).all()
    assert not fit["converged"]


def test_fewer_trials_than_there_were_successes(posterity, examples):
    fit = posterity.sample(examples / "coin.stan", examples / "coin.json")
    done = posterity.run("predict", fit.folder, "--data", posterity.write("new.json", {"n": 10}), "--seed", 1, "--json")
    assert json.loads(done.stdout)["variables"]["h"]["mean"] == pytest.approx(10 * 71 / 120, abs=0.12)
