"""The rule that tells prior from likelihood, and the mass of the prior."""

import json
from math import lgamma, log

import pytest
from pytest import approx
from scipy import stats

DATA = {"y": [0.5, 1.5, 2.0]}


def program(parameters, *lines, functions=""):
    """The model's lines are numbered from 2."""
    body = "\n".join(lines)
    return f"functions {{ {functions} }} data {{ vector[3] y; }} parameters {{ {parameters} }} model {{\n{body} }}"


def split(posterity, model, *options):
    return json.loads(posterity.run("check", *posterity.inputs(model, DATA), "--json", *options).stdout)["split"]


def sides(found):
    return [sorted({entry["line"] for entry in found[side]}) for side in ("prior", "likelihood", "ambiguous")]


RULE = program(
    "real mu; real<lower=0> s;",
    "real lp = normal_lpdf(mu | 0, 1);",
    "log(s) ~ normal(0, 1);",
    "for (n in 1:3) y[n] ~ normal(mu, s);",
    "target += lp + 0.5 * normal_lpdf(log(y) | mu, s);",
    "target += log_mix(0.3, normal_lpdf(y | mu, s), normal_lpdf(y | 0, s));",
    "target += normal_lccdf(y | mu, s);",
    "target += -log(s);",
    "vector[3] err = y - mu; err ~ normal(0, s);",
    "target += log_sum_exp(normal_lpdf(y | mu, s), normal_lpdf(mu | 0, 1));",
    "target += -normal_lccdf(0 | mu, s);",
)


def test_the_variate_decides_and_the_rest_is_left_open(posterity):
    found = split(posterity, RULE)
    assert sides(found) == [[2, 3], [4, 5, 6, 7], [8, 9, 10, 11]]
    assert found["likelihood"][0] == {"line": 4, "text": "y[n] ~ normal(mu, s)", "count": 3}
    assert "--prior-line 8 or --likelihood-line 8" in posterity.run("check", *posterity.inputs(RULE, DATA)).stdout


def test_an_option_settles_a_line(posterity):
    options = ["--prior-line", 8, "--prior-line", 10, "--likelihood-line", 9, "--likelihood-line", 11]
    assert sides(split(posterity, RULE, *options)) == [[2, 3, 8, 10], [4, 5, 6, 7, 9, 11], []]
    assert "both" in posterity.refusal(RULE, DATA, *options, "--likelihood-line", 8, command="check")
    assert "no line 99" in posterity.refusal(RULE, DATA, "--prior-line", 99, command="check")


@pytest.mark.parametrize(
    ("parameters", "body", "log_mass"),
    [
        ("vector<lower=0>[3] s;", "s ~ cauchy(0, 2);", 3 * log(0.5)),
        ("real<lower=0> s;", "s ~ normal(1, 2) T[0, ];", 0),
        ("real<lower=1> s;", "s ~ normal(0, 1) T[0, ];", log(2 * stats.norm.sf(1))),
        ("real<lower=0> s;", "target += student_t_lpdf(s | 3, 1, 2) - 1 * student_t_lccdf(0 | 3, 1, 2);", 0),
        ("real<lower=0> s;", "s ~ normal(1, 2); target += -normal_lccdf(0 | 1, 2);", 0),
        ("real<lower=0> s;", "target += normal_lpdf(s | 0, 1) + log(2);", 0),
        ("real<lower=0> s, t;", "s ~ exponential(1); t ~ normal(0, s);", log(0.5)),
        ("real m; real<lower=0> t;", "m ~ normal(0, 1); t ~ normal(m, 1) T[0, ];", 0),
        ("real m; real<lower=0> t;", "m ~ normal(0, 1); target += normal_lpdf(t | m, 1) - normal_lccdf(0 | m, 1);", 0),
        ("real<lower=-1, upper=4> a; simplex[4] p;", "", log(5) - lgamma(4)),
        ("ordered[3] c;", "c ~ normal(0, 5);", -log(6)),
        ("positive_ordered[3] c;", "c ~ normal(0, 5);", -log(6) + 3 * log(0.5)),
        ("vector[30] x;", "x[2:30] ~ normal(x[1:29], 1); x[1] ~ std_normal();", 0),
        ("int<lower=2, upper=4> k;", "k ~ poisson(3);", log(stats.poisson.pmf([2, 3, 4], 3).sum())),
    ],
)
def test_a_cut_prior_is_normalised_once(posterity, parameters, body, log_mass):
    assert split(posterity, program(parameters, body))["prior_log_mass"] == approx(log_mass, abs=1e-12)


@pytest.mark.parametrize(
    ("parameters", "first", "second", "words"),
    [
        ("real m; real<lower=0> t;", "m ~ normal(0, 1);", "t ~ normal(m, 1);", "depends on other parameters"),
        ("real m; real<lower=-100> t;", "m ~ normal(0, 100);", "t ~ normal(m, 1);", "depends on other parameters"),
        ("real m; real<lower=m> t;", "m ~ normal(0, 1);", "t ~ normal(0, 1);", "depends on other parameters"),
        ("ordered[2] c;", "c[1] ~ normal(0, 1);", "c[2] ~ normal(1, 1);", "ordering"),
        ("real m;", "m ~ normal(0, 1);", "m ~ normal(1, 1);", "second distribution"),
        ("real a, b;", "a ~ normal(b, 1);", "b ~ normal(a, 1);", "depends on itself"),
        ("real<lower=0> s;", "", "log(s) ~ normal(0, 1);", "not the distribution of a parameter"),
        ("simplex[3] p;", "", "p ~ beta(2, 2);", "not a distribution over"),
        ("real<lower=0> s;", "s ~ normal(0, 1);", "target += log(2);", "may be meant to normalise"),
    ],
)
def test_a_prior_of_unknown_mass_is_refused_by_line(posterity, parameters, first, second, words):
    found = split(posterity, program(parameters, first, second))
    assert found["prior_log_mass"] is None
    assert found["problem"].startswith("model.stan:3:")
    assert words in found["problem"]


def test_an_improper_prior_is_refused_by_name(posterity):
    assert "b[2] has an improper prior" in split(posterity, program("vector[2] b;", "b[1] ~ normal(0, 1);"))["problem"]
