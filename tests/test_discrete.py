"""Discrete parameters, against sums over every joint value."""

import itertools

import numpy as np
import pytest
from scipy import special, stats

Y = np.array([-1.2, 0.3, 2.1, 1.7, -0.4])
COUNTS = np.array([5, 3, 6, 4, 5, 2, 1, 2, 0, 1, 3, 1, 0, 2, 1, 1, 0, 3, 1, 2])
X = np.random.default_rng(1).normal(size=(20, 3))
DATA = {"y": Y, "counts": COUNTS, "X": X}
STEPS = np.array([[0.7, 0.3, 0], [0.1, 0.5, 0.4], [0.3, 0, 0.7]])
TIMES = np.arange(1, 21)


def program(discrete, model, rest=""):
    return f"""
    data {{ vector[5] y; array[20] int counts; matrix[20, 3] X; }}
    transformed data {{ matrix[3, 3] steps = {STEPS.tolist()}; }}
    parameters {{ real a; {discrete} real b; }}
    model {{ a ~ normal(0, 1); b ~ normal(1, 1); {model} }}
    {rest}"""


def normal(y, mean, sd=1.0):
    return np.sum(-0.5 * ((y - mean) / sd) ** 2 - np.log(sd * np.sqrt(2 * np.pi)))


def poisson(n, log_rate):
    return np.sum(n * log_rate - np.exp(log_rate) - special.gammaln(n + 1))


def log(x):
    with np.errstate(divide="ignore"):
        return np.sum(np.log(x))


# Each: the declarations, the statements, each parameter's values, and the same log density in numpy.
CASES = {
    "mixture": (
        "array[5] int<lower=0, upper=1> z;",
        "z ~ bernoulli_logit(a); for (n in 1:5) y[n] ~ normal(z[n] ? b : -1, 1);",
        [range(2)] * 5,
        lambda z, a, b: log(special.expit((2 * z - 1) * a)) + normal(Y, np.where(z, b, -1)),
    ),
    "categories": (
        "array[3] int<lower=1, upper=3> z;",
        """z ~ categorical_logit([a, b, 0]');
           for (t in 2:3) z[t] ~ categorical(steps[z[t - 1]]'); y[1:3] ~ normal([a, 1, b][z], 1);""",
        [range(1, 4)] * 3,
        lambda z, a, b: (
            log(special.softmax([a, b, 0])[z - 1])
            + log(STEPS[z[:-1] - 1, z[1:] - 1])
            + normal(Y[:3], np.array([a, 1, b])[z - 1])
        ),
    ),
    "indexed": (
        "array[3] int<lower=1, upper=6> z;",
        "vector[6] mu = [a, b, a + b, 0, 1, 2]'; y[1:3] ~ normal(mu[z], exp(mu[z] / 4));",
        [range(1, 7)] * 3,
        lambda z, a, b: normal(Y[:3], (mu := np.array([a, b, a + b, 0, 1, 2])[z - 1]), np.exp(mu / 4)),
    ),
    "chain with forbidden steps": (
        "array[5] int<lower=1, upper=3> z;",
        "for (t in 2:5) target += log(steps[z[t - 1], z[t]]); for (t in 1:5) y[t] ~ normal(a + b * z[t], 1);",
        [range(1, 4)] * 5,
        lambda z, a, b: log(STEPS[z[:-1] - 1, z[1:] - 1]) + normal(Y, a + b * z),
    ),
    "ring under a weight": (
        "array[6] int<lower=-1, upper=0> z;",
        "real s = 0; for (i in 1:6) s += z[i] == z[i % 6 + 1]; target += a * s / 2 - b * z[2];",
        [range(-1, 1)] * 6,
        lambda z, a, b: a * np.sum(z == np.roll(z, 1)) / 2 - b * z[1],
    ),
    "change point": (
        "int<lower=1, upper=20> z;",
        "for (t in 1:20) counts[t] ~ poisson_log((t < z ? a : b) + (t == z + 1) + (t >= 18 - z && t < 22 - z));",
        [range(1, 21)],
        lambda z, a, b: poisson(
            COUNTS, np.where(z > TIMES, a, b) + (z + 1 == TIMES) + ((18 - z <= TIMES) & (22 - z > TIMES))
        ),
    ),
    "bounds from each other": (
        "int<lower=1, upper=8> z1; int<lower=z1 + 1, upper=z1 + 4> z2;",
        "for (t in 1:20) counts[t] ~ poisson_log(t < z1 || t >= z2 ? a : b);",
        [range(1, 9), range(2, 13)],
        lambda z, a, b: poisson(COUNTS, np.where((z[0] > TIMES) | (z[1] <= TIMES), a, b)) + log(0 < z[1] - z[0] < 5),
    ),
    "slices": (
        "int<lower=0, upper=22> z;",
        "counts[1:z] ~ poisson_log(a); for (t in z + 1:20) counts[t] ~ poisson_log(b);",
        [range(23)],
        lambda z, a, b: poisson(COUNTS, np.where(z >= TIMES, a, b)) + log(z <= 20),
    ),
    "selection": (
        "array[3] int<lower=0, upper=1> z;",
        "to_vector(counts) ~ normal(2 + X * (to_vector(z) .* [a, b, 1]'), 2);",
        [range(2)] * 3,
        lambda z, a, b: normal(COUNTS, 2 + X @ (z * [a, b, 1]), 2),
    ),
    "failures": (
        "array[2] int<lower=0, upper=3> z;",
        """y[z[1]] ~ normal(a, z[2] * exp(b)); target += log(z[1] - 1.5);
           if (z[1] + z[2] == 4) reject("no"); int k = z[2] + 1; k ~ discrete_range(1, 3);""",
        [range(2, 4), range(1, 3)],
        lambda z, a, b: normal(Y[z[0] - 1], a, z[1] * np.exp(b)) + log((z[0] - 1.5) * (z.sum() != 4) / 3),
    ),
    "rows of a matrix": (
        "array[4] int<lower=1, upper=2> z;",
        """matrix[2, 3] B = [[a, b, 0], [1, a, -b]]; matrix[20, 3] each; for (n in 1:20) each[n] = B[z[n % 4 + 1]];
           to_vector(counts) ~ normal(2 + rows_dot_product(X, each), 3);""",
        [range(1, 3)] * 4,
        lambda z, a, b: normal(COUNTS, 2 + (X * np.array([[a, b, 0], [1, a, -b]])[z[TIMES % 4] - 1]).sum(axis=1), 3),
    ),
    "sums under a condition": (
        "int<lower=0, upper=1> z0; array[5] int<lower=0, upper=1> z;",
        "if (z0) y ~ normal(a * to_vector(z), 1); else target += b > 0.5 ? normal_lpdf(y | to_vector(z), 2) : -7;",
        [range(2)] * 6,
        lambda z, a, b: normal(Y, a * z[1:]) if z[0] else normal(Y, z[1:], 2) if b > 0.5 else -7,
    ),
    "long columns": (
        "array[4] int<lower=0, upper=1> z;",
        """array[20] int group; for (n in 1:20) group[n] = n % 4 + 1;
           counts ~ poisson_log(a * X[:, 1] + b * to_vector(z)[group]);""",
        [range(2)] * 4,
        lambda z, a, b: poisson(COUNTS, a * X[:, 0] + b * z[TIMES % 4]),
    ),
}


def joint(case, a, b):
    """Every joint value, and the log density of each."""
    values = np.array(list(itertools.product(*CASES[case][2])))
    return values, np.array([normal(a, 0) + normal(b, 1) + CASES[case][3](z, a, b) for z in values])


@pytest.mark.parametrize("case", CASES)
def test_logp_sums_over_every_joint_value_and_gives_the_best(posterity, case):
    points = [(0.3, 0.9), (-1.1, 0.2)]
    for (a, b), found in zip(points, posterity.logp(program(*CASES[case][:2]), DATA, points), strict=True):
        values, densities = joint(case, a, b)
        assert found["lp"] == pytest.approx(special.logsumexp(densities), rel=1e-12)
        h = 1e-6
        moved = [special.logsumexp(joint(case, *point)[1]) for point in [(a + h, b), (a, b + h)]]
        assert found["grad"] == pytest.approx((moved - special.logsumexp(densities)) / h, rel=1e-4, abs=1e-4)
        chosen = (values == found["constrained"][1:-1]).all(axis=1)
        assert densities[chosen] == pytest.approx([densities.max()])


def fixed(case, a, b):
    """The case without continuous parameters."""
    text = program(*CASES[case][:2]).replace("real a;", "").replace("real b;", "")
    return text.replace("transformed data {", f"transformed data {{ real a = {a}; real b = {b};")


def assert_frequencies(draws, values, densities):
    """A chi-square test over the joint values, with the rare ones pooled."""
    counts = (draws[:, None, :] == values).all(axis=2).sum(axis=0)
    expected = len(draws) * special.softmax(densities)
    assert counts.sum() == len(draws)
    assert not counts[expected == 0].any()
    common = expected > 5
    counts, expected = (np.append(x[common], x[~common].sum() + 1) for x in (counts, expected))
    assert stats.chisquare(counts, expected).pvalue > 1e-4


def discrete_draws(fit, thin=1):
    columns = [x[:, ::thin].ravel() for name, x in fit.draws().items() if name.startswith("z")]
    return np.stack(columns, axis=1)


@pytest.mark.parametrize("case", CASES)
def test_draws_follow_the_joint_distribution(posterity, case):
    fit = posterity.sample(fixed(case, 0.4, 0.7), DATA)
    assert not fit["notes"]
    assert_frequencies(discrete_draws(fit), *joint(case, 0.4, 0.7))


# A fatal_error that never happens keeps a model from being summed out, and so does a crowd of other parameters.
NEVER = 'if (a + z[1] > 100) fatal_error("far");'
CROWD = (
    "array[7, 7] int<lower=0, upper=7> w;",
    "for (i in 2:7) for (j in 2:7) target += 0.1 * (w[i, j] == w[i - 1, j]) + 0.1 * (w[i, j] == w[i, j - 1]);",
)


@pytest.mark.parametrize("case", ["ring under a weight", "selection"])
@pytest.mark.parametrize("blocker", [("", NEVER), CROWD], ids=["whole", "local"])
def test_gibbs_steps_follow_the_joint_distribution(posterity, case, blocker):
    text = fixed(case, 0.4, 0.7).replace("parameters {", "parameters {" + blocker[0])
    fit = posterity.sample(text.replace("model {", "model {" + blocker[1]), DATA, "--draws", 500)
    assert "Gibbs" in fit["notes"][0]
    assert_frequencies(discrete_draws(fit, thin=2), *joint(case, 0.4, 0.7))


def assert_mean(summary, mean):
    assert abs(summary["mean"] - mean) < 4 * summary["mcse"]


@pytest.mark.parametrize("blocker", ["", NEVER], ids=["summed", "gibbs"])
def test_continuous_and_discrete_together(posterity, blocker):
    """The mean b is conjugate given the labels. Generated quantities see the labels of their own draw."""
    text = program(
        "array[5] int<lower=0, upper=1> z;",
        "for (n in 1:5) y[n] ~ normal(b * z[n], 1);" + blocker,
        "generated quantities { real both = b * sum(z); }",
    )
    values = np.array(list(itertools.product(range(2), repeat=5)))
    weights = special.softmax([stats.multivariate_normal(z, np.eye(5) + np.outer(z, z)).logpdf(Y) for z in values])
    means = (1 + values @ Y) / (1 + values.sum(axis=1))
    fit = posterity.sample(text, DATA)
    assert fit["converged"]
    assert_mean(fit.variables["b"], weights @ means)
    assert_mean(fit.variables["both"], weights @ (means * values.sum(axis=1)))
    assert_mean(fit.variables["z[2]"], weights @ values[:, 1])
    draws = fit.draws()
    assert draws["both"] == pytest.approx(draws["b"] * sum(draws[f"z.{n}"] for n in range(1, 6)), rel=1e-5)


def test_a_range_too_long_to_sum_takes_metropolis_steps(posterity):
    fit = posterity.sample("parameters { int<lower=0, upper=2000000000> n; } model { n ~ poisson(50000); }")
    assert "Gibbs" in fit["notes"][0]
    assert_mean(fit.variables["n"], 50000)
    assert fit.variables["n"]["sd"] == pytest.approx(50000**0.5, rel=0.06)


def test_a_loop_that_depends_on_a_continuous_parameter_takes_gibbs_steps(posterity):
    text = """parameters { real x; int<lower=0, upper=1> z; }
    model { real r = abs(x); while (r > 1) r /= 2; z ~ bernoulli(0.3); x ~ normal(z, 1); }"""
    fit = posterity.sample(text, None, "--draws", 200)
    assert "depends on the parameters" in fit["notes"][0]
    assert_mean(fit.variables["x"], 0.3)


def test_a_continuous_bound_may_depend_on_a_discrete_parameter(posterity):
    fit = posterity.sample("parameters { int<lower=1, upper=3> z; real<lower=0, upper=z> x; }")
    assert_mean(fit.variables["z"], 14 / 6)
    assert_mean(fit.variables["x"], 7 / 6)


def test_long_chains_and_change_points_are_summed_out(posterity):
    y = np.random.default_rng(2).normal(size=1500) + (np.arange(1500) >= 500)
    head = "data { vector[1500] y; } parameters { real a; "
    change = head + "int<lower=1, upper=1500> z; } model { for (t in 1:1500) y[t] ~ normal(t <= z ? a : 1, 1); }"
    densities = normal(y, 1) + np.cumsum(0.5 * (y - 1) ** 2 - 0.5 * (y - 0.1) ** 2)
    assert posterity.logp(change, {"y": y}, [[0.1]])[0]["lp"] == pytest.approx(special.logsumexp(densities), rel=1e-12)

    chain = f"""{head} array[1500] int<lower=1, upper=3> z; }}
    model {{
      matrix[3, 3] steps = {STEPS.tolist()};
      for (t in 2:1500) target += log(steps[z[t - 1], z[t]]);
      for (t in 1:1500) y[t] ~ normal(a * z[t], 1);
    }}"""
    forward, total = np.ones(3), 0
    for likelihood in stats.norm.pdf(y[:, None], 0.4 * np.arange(1, 4)):
        total += np.log(forward @ likelihood)
        forward = forward * likelihood / (forward @ likelihood) @ STEPS
    assert posterity.logp(chain, {"y": y}, [[0.4]])[0]["lp"] == pytest.approx(total, rel=1e-12)


def test_labels_under_a_condition_are_summed_out(posterity):
    text = """parameters { real a; int<lower=0, upper=1> on; array[50] int<lower=0, upper=1> z; }
    model { if (on) rep_vector(0.5, 50) ~ normal(a * to_vector(z), 0.4); }"""
    each = np.logaddexp(normal(0.5, 0, 0.4), normal(0.5, 0.45, 0.4))
    assert posterity.logp(text, None, [[0.45]])[0]["lp"] == pytest.approx(np.logaddexp(50 * each, 50 * np.log(2)))


def test_gibbs_draws_do_not_depend_on_the_threads(posterity):
    text = program(CROWD[0] + "int<lower=0, upper=1> z;", CROWD[1] + "y ~ normal(a * z + w[1, 1], 1);")
    one, two = (posterity.sample(text, DATA, "--draws", 40, "--chains", 7, "--threads", n).draws() for n in (1, 2))
    assert all(np.array_equal(one[name], two[name]) for name in one)


def test_gibbs_steps_move_under_a_fixed_sum(posterity):
    text = """parameters { array[24] int<lower=0, upper=1> z; }
    model { if (sum(z) != 12) reject("not half"); target += z[1]; }"""
    fit = posterity.sample(text, None, "--init", f"z={[1, 0] * 12}")
    assert "Gibbs" in fit["notes"][0]
    assert_mean(fit.variables["z[1]"], special.expit(1))


def test_a_start_can_satisfy_a_constraint_that_chance_would_not(posterity):
    text = """parameters { array[30] int<lower=0, upper=1> z; }
    model { int n = 0; for (i in 1:29) n += z[i] == i % 2; if (n != 29) reject("out of step"); }"""
    message = posterity.refusal(text)
    assert "--init" in message
    assert "out of step" in message
    fit = posterity.sample(text, None, "--init", f"z={[1, 0] * 15}")
    assert_mean(fit.variables["z[30]"], 0.5)
    assert "z[2] is 7, but must be at most 1" in posterity.refusal(text, None, "--init", f"z={[1, 7] * 15}")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("parameters { int<lower=3, upper=2> z; }", "z has no possible value"),
        ("parameters { real x; int<lower=0, upper=to_int(3) + (x > 0) * 2147483647> z; }", "how far the bounds of z"),
        ("parameters { int<lower=0, upper=2> z; } model { 3 ~ binomial(z, 0.5); }", "at its lowest value"),
    ],
)
def test_refusals(posterity, text, message):
    assert message in posterity.refusal(text)


def test_other_methods_refuse_what_cannot_be_summed_out(posterity):
    points = posterity.write("points.json", {"points": [{"x": [0, 0]}]})
    message = posterity.refusal(program(*CROWD), DATA, "--points", points, command="logp")
    assert "needs the discrete parameters summed out" in message
    assert "posterity sample" in message
