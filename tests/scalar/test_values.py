"""Values and gradients of the scalar functions and univariate distributions, against mpmath."""

import functools
import math

import mpmath as m
import pytest
from families import FAMILIES
from functions import FUNCTIONS, wiener_after, wiener_before, wiener_density
from probes import Probes, call, with_gradient

NOT_VECTORISED = {"step", "log_mix", "fma", "lmgamma", "ldexp"}


def log_tail(tails, side):
    return lambda *x: m.log(tails(*x)[side]) if tails(*x)[side] < 0.5 else m.log1p(-tails(*x)[1 - side])


@pytest.mark.parametrize("family", FAMILIES, ids=lambda family: family.name)
def test_distribution(posterity, family):
    probes = Probes()
    cases = family.cases + family.density_cases
    answers = [with_gradient(lambda *x: m.log(family.density(*x)), case) for case in cases]
    vectors = family.name != "hypergeometric" and "{}"
    probes.add_all_ways(family.name + ("_lpmf" if family.discrete else "_lpdf"), cases, answers, vectors)
    tails = functools.cache(family.tails)
    for suffix in family.functions:
        function = (lambda *x: tails(*x)[0]) if suffix == "cdf" else log_tail(tails, suffix == "lccdf")
        answers = [with_gradient(function, case) for case in family.cases]
        probes.add_all_ways(f"{family.name}_{suffix}", family.cases, answers, suffix != "cdf" and "{}")
    probes.check(posterity)


@pytest.mark.parametrize("family", [f for f in FAMILIES if f.functions and not f.discrete], ids=lambda f: f.name)
def test_cdf_rises_by_the_density(posterity, family):
    case = family.cases[0]
    name, build = family.name + "_cdf", call
    if family.name == "beta_proportion":
        name, build = "beta_proportion_lcdf", lambda *parts: f"exp({call(*parts)})"
    exact = [m.mpf(x) for x in case]
    probes = Probes()
    answer = float(family.tails(*exact)[0]), [float(family.density(*exact))]
    probes.add(lambda arguments: build(name, arguments), [case], [answer], [0])
    probes.check(posterity)


@pytest.mark.parametrize(("name", "function", "cases"), FUNCTIONS, ids=[entry[0] for entry in FUNCTIONS])
def test_function(posterity, name, function, cases):
    cases = [case if isinstance(case, tuple) else (case,) for case in cases]
    vectors = "sum({})" if len(cases[0]) <= 2 and name not in NOT_VECTORISED and "1F0" not in name else None
    if name.startswith("wiener"):
        vectors = "{}"
    probes = Probes()
    probes.add_all_ways(name, cases, [with_gradient(function, case) for case in cases], vectors)
    probes.check(posterity)


def mean_over(function, low, high, degree):
    nodes = m.calculus.quadrature.GaussLegendre(m.mp).get_nodes(-1, 1, degree, m.mp.prec)
    return m.fsum(weight * function(low + (high - low) * (1 + node) / 2) for node, weight in nodes) / 2


@pytest.mark.parametrize(
    ("name", "function"),
    [("wiener_lpdf", wiener_density), ("wiener_lcdf_unnorm", wiener_before), ("wiener_lccdf_unnorm", wiener_after)],
)
def test_wiener_varying_between_trials(posterity, name, function):
    def averaged(y, a, delay, w, drift, spread, starts, delays):
        extra = [spread] if function is wiener_density else []

        def from_start(start):
            return mean_over(lambda t: function(y, a, t, start, drift, *extra), delay, delay + delays, 2)

        return m.log(mean_over(from_start, w - starts / 2, w + starts / 2, 2))

    case = (1.1, 1.2, 0.3, 0.4, 0.8, 0.6 if function is wiener_density else 0.0, 0.2, 0.15)
    probes = Probes()
    probes.add(lambda arguments: call(name, arguments), [case], [with_gradient(averaged, case)], range(8))
    probes.check(posterity)


INF = math.inf
LOG_HALF = math.log(0.5)

# An expression in x, where it is evaluated, its value, and its derivative.
EDGES = [
    ("pi() + e() + sqrt2() + log2() + log10() + {x}", 0.0, math.pi + math.e + 2**0.5 + math.log(20), 1),
    ("machine_precision() * {x}", 2.0**52, 1, None),
    ("is_nan(not_a_number()) + is_nan({x}) + is_inf({x}) + is_inf(1 / {x})", 0.0, 2, None),
    ("int_step({x}) + 2 * step({x}) + 4 * int_step(not_a_number()) + 8 * step(not_a_number())", 0.0, 10, 0),
    ("(log2({x}) == 29) + (log10({x} / 536870912 * 1000) == 3)", 2.0**29, 2, 0),
    ("choose(33, 16) - 1166803110 + choose(2147483647, 2147483646) - 2147483647 + choose(2, 3) + {x}", 1.0, 1, 1),
    ("lchoose({x}, -1)", 4.0, -INF, None),
    ("lbeta({x}, positive_infinity())", 4.0, -INF, None),
    ("hypot({x}, 0)", 0.0, 0, 0),
    ("lmultiply(0, {x})", 0.0, 0, 0),
    ("log_diff_exp({x}, negative_infinity())", 2.0, 2, 1),
    ("log_diff_exp({x}, {x})", 2.0, -INF, None),
    ("log_mix({x}, negative_infinity(), 1)", 0.5, 1 + LOG_HALF, -2),
    ("log_mix(0, 3 * {x}, {x})", 2.0, 2, 1),
    ("log_inv_logit_diff(positive_infinity(), {x})", 0.0, LOG_HALF, -0.5),
    ("gamma_p(1, {x}) + gamma_p(2, {x})", 0.0, 0, 1),
    ("gamma_q(1, {x}) + gamma_q(2, {x})", 0.0, 2, -1),
    ("gamma_p({x}, positive_infinity()) + gamma_q({x}, positive_infinity())", 2.0, 1, 0),
    ("gamma_p({x}, {x})", 1e12, 0.5 + 1 / (3 * math.sqrt(2e12 * math.pi)), None),
    ("gamma_p({x}, {x})", 1e40, 0.5, None),
    ("inv_inc_beta({x}, 3 * {x}, 0.3)", 1e40, 0.25, None),
    ("inv_inc_beta({x}, 2, 0.3)", 1e-4, 0, 0),
    ("inc_beta(1, 3, {x})", 0.0, 0, 3),
    ("inc_beta(3, 1, {x})", 1.0, 1, 3),
    ("inc_beta({x}, 2, 0) + inc_beta({x}, 2, 1) + inv_inc_beta({x}, 2, 0) + inv_inc_beta({x}, 2, 1)", 3.0, 2, 0),
    ("inc_beta({x}, {x}, 0.5)", 1e10, 0.5, None),
    ("inv_Phi({x})", 0.0, -INF, None),
    ("log_modified_bessel_first_kind(0, {x})", 0.0, 0, 0),
    ("hypergeometric_2F1(1, 1, {x}, 1)", 4.0, 1.5, -0.25),
    ("owens_t({x}, positive_infinity())", 1.0, math.erfc(0.5**0.5) / 4, -math.exp(-0.5) / math.sqrt(8 * math.pi)),
    ("normal_lpdf(positive_infinity() | {x}, 1)", 0.0, -INF, None),
    ("lognormal_lpdf(0 | {x}, 1)", 0.0, -INF, None),
    ("exponential_lpdf(0 | {x})", 2.0, math.log(2), 0.5),
    ("chi_square_lpdf(0 | {x})", 2.0, LOG_HALF, None),
    ("inv_gamma_lpdf(0 | {x}, 1)", 2.0, -INF, None),
    ("weibull_lpdf(0 | 1, {x})", 2.0, LOG_HALF, -0.5),
    ("weibull_lpdf(-1 | 1, {x})", 2.0, -INF, None),
    ("pareto_lpdf(1 | {x}, 1)", 2.0, -INF, None),
    ("uniform_lpdf(3 | 0, {x})", 2.0, -INF, None),
    ("beta_lpdf({x} | 1, 3)", 0.0, math.log(3), -2),
    ("beta_lpdf(0 | 1, {x}) + beta_lpdf(1 | {x}, 1)", 2.0, math.log(4), 1),
    ("beta_lpdf(0 | {x}, 1)", 2.0, -INF, None),
    ("von_mises_lpdf(0 | 0, {x})", 0.0, -math.log(2 * math.pi), 1),
    ("bernoulli_lpmf(0 | {x})", 0.0, 0, -1),
    ("bernoulli_logit_lpmf(1 | positive_infinity()) + {x}", 0.0, 0, 1),
    ("binomial_lpmf(0 | 5, {x})", 0.0, 0, -5),
    ("binomial_lpmf(5 | 5, {x})", 1.0, 0, 5),
    ("binomial_lpmf(1 | 5, {x})", 0.0, -INF, None),
    ("binomial_lcdf(0 | 5, {x}) + binomial_lcdf(2 | 5, {x})", 0.0, 0, -5),
    ("binomial_lccdf(4 | 5, {x})", 1.0, 0, 5),
    ("beta_binomial_lpmf(6 | 5, {x}, 1)", 2.0, -INF, None),
    ("poisson_lpmf(0 | {x}) + poisson_lcdf(0 | {x}) + poisson_lcdf(3 | {x})", 0.0, 0, -2),
    ("poisson_lpmf(1 | {x})", 0.0, -INF, None),
    ("poisson_log_lpmf(0 | negative_infinity()) + {x}", 0.0, 0, 1),
    ("poisson_lcdf(2147483647 | {x})", 3.0, 0, 0),
    ("discrete_range_lpmf(7 | 1, 6) + {x}", 0.0, -INF, None),
    ("log_sum_exp(normal_lpdf(positive_infinity() | {x}, {x}), gamma_lcdf(0 | {x}, {x})) < 0", 1.0, 1, 0),
    ("wiener_lpdf(0.9 | 1.5, 0.3, 0.4, 0.8, 0.7, {x}, {x}) - wiener_lpdf(0.9 | 1.5, 0.3, 0.4, 0.8, 0.7)", 0.0, 0, None),
    ("exp(wiener_lcdf_unnorm(0.4, 1, 0.3, 0.5, 0, 1, 0.2, {x}))"
     " + exp(wiener_lccdf_unnorm(0.4, 1, 0.3, 0.5, 0, 1, 0.2, {x}))", 0.3, 0.5, 0),
]  # fmt: skip


@pytest.mark.parametrize(("code", "x", "value", "slope"), EDGES, ids=[edge[0][:40] for edge in EDGES])
def test_edge(posterity, code, x, value, slope):
    probes = Probes()
    for moving in ([], [0]):
        probes.add(lambda arguments: code.format(x=arguments[0]), [(x,)], [(value, [slope])], moving)
    probes.check(posterity)


@pytest.mark.parametrize("family", [f for f in FAMILIES if "lcdf" in f.functions], ids=lambda f: f.name)
def test_tails_beyond_the_support(posterity, family):
    """An infinite bound of a truncation adds nothing, to the gradient either."""
    parameters = family.cases[0][1:]
    ends = {"lcdf": INF, "lccdf": -INF}
    if family.discrete:
        ends = {"lcdf": 2**31 - 1, "lccdf": -(2**31) + 1}
    probes = Probes()
    moving = range(1, len(parameters) + 1)
    for (suffix, whole), empty in zip(ends.items(), reversed(ends.values()), strict=True):
        build = functools.partial(call, f"{family.name}_{suffix}")
        for rows in (1, 17):
            probes.add(build, [(whole, *parameters)] * rows, [(0, [0] * 5)] * rows, moving)
        if empty != 2**31 - 1:
            probes.add(build, [(empty, *parameters)], [(-INF, [None] * 5)], moving)
    probes.check(posterity)


REFUSALS = [
    ("normal_lpdf(1 | 0, -2)", "sigma is -2"),
    ("normal_lpdf(not_a_number() | 0, 1)", "must be a number"),
    ("student_t_lccdf(1 | 0, 0, 1)", "nu is 0"),
    ("lognormal_lpdf(-1 | 0, 1)", "is -1"),
    ("gamma_lpdf(0 | 1, 1)", "is 0"),
    ("beta_lpdf(1.5 | 1, 1)", "is 1.5"),
    ("uniform_lpdf(1 | 2, 1)", "must be below the upper bound"),
    ("pareto_type_2_lpdf(1 | 2, 1, 1)", "at least mu"),
    ("bernoulli_logit_lpmf({0, 2} | 0)", "0 or 1"),
    ("binomial_lpmf(6 | 5, 0.5)", "successes is 6"),
    ("binomial_logit_lpmf(-1 | 5, 0.5)", "successes is -1"),
    ("poisson_lpmf(-1 | 2)", "is -1"),
    ("hypergeometric_lpmf(4 | 5, 3, 9)", "impossible"),
    ("wiener_lpdf(0.2 | 1, 0.3, 0.5, 0)", "non-decision time"),
    ("poisson_lpmf({1, 2} | [1, 2, 3])", "size"),
    ("poisson_rng(1e10)", "too large for an int"),
    ("choose(34, 17)", "too many for an int"),
    ("choose(2000000000, 1000000000)", "too many for an int"),
    ("lchoose(2, 5)", "cannot choose"),
    ("bessel_first_kind(2000000000, 1)", "the limit is"),
    ("inv_Phi(2)", "between 0 and 1"),
]


@pytest.mark.parametrize(("code", "words"), REFUSALS, ids=[code for code, _ in REFUSALS])
def test_refusal(posterity, code, words):
    model = f"transformed data {{ real a = {code}; }} parameters {{ real x; }} model {{ x ~ normal(a, 1); }}"
    assert words in posterity.refusal(model)
