"""ODEs, DAEs, roots, integrals and partial sums, against closed forms and SciPy."""

import numpy as np
import pytest
from scipy import integrate, special, stats

POINTS = [[0.3, 0.7, 1.1, 0.2, 0.5], [1.2, 0.1, 0.4, 0.6, 0.9], [2.5, 1.5, 0.8, 0.1, 0.3]]
# Each runs the solver by another way: in the engine, with values at hand, and with a function that cannot be traced.
LOOP = "real halved = abs({}) + 2; while (halved > 1) halved /= 2;"
WAYS = {"traced": ("", ""), "at hand": ("", LOOP), "slow": (LOOP, "")}


def program(functions, body, way="traced", probe="0"):
    inner, outer = WAYS[way]
    return f"""
        functions {{ {functions.replace("LOOP", inner.format(probe))} }}
        transformed data {{ array[0] real x_r; array[0] int x_i; }}
        parameters {{ vector[5] p; }}
        model {{ {outer.format("p[1]")} {body} }}"""


def assert_matches(posterity, model, truth, tolerance, points=POINTS):
    for point, result in zip(np.array(points), posterity.logp(model, None, points), strict=True):
        slopes = [(truth(point + step) - truth(point - step)) / 2e-5 for step in 1e-5 * np.eye(len(point))]
        assert result["lp"] == pytest.approx(truth(point), rel=tolerance, abs=tolerance)
        assert result["grad"] == pytest.approx(slopes, rel=10 * tolerance + 1e-7, abs=10 * tolerance + 1e-7)


CHAIN = """
    vector f(real t, vector y, tuple(real, array[] int) rate, vector inflow) {
      LOOP
      return [-rate.1 * y[1], rate.2[1] * y[1] + inflow[2] * cos(t)]';
    }
    array[] real g(real t, array[] real y, array[] real theta, array[] real x_r, array[] int x_i) {
      return {-theta[1] * y[1], 2 * y[1] + theta[2] * cos(t)};
    }"""
CHAIN_CALL = "(f, [p[3], 1]', -p[4], {{p[5], 2, 2, 3.5}}, {} (p[1], {{2}}), [9, p[2]]')"
OLD_CALL = "(g, {{p[3], 1}}, -p[4], {{p[5], 2, 2, 3.5}}, {{p[1], p[2]}}, x_r, x_i {})"
ADJOINT = "1e-9, [1e-9, 1e-9]', 1e-9, [1e-9, 1e-9]', 1e-9, 1e-9, 10000, 100, 1, 2, 2,"


def chain(p):
    rate, inflow, start, t0, t = p[0], p[1], p[2], -p[3], np.array([p[4], 2, 2, 3.5])
    first = start * np.exp(-rate * (t - t0))
    second = 1 + 2 * (start - first) / rate + inflow * (np.sin(t) - np.sin(t0))
    return np.arange(1, 5) @ (first * second)


@pytest.mark.parametrize(
    ("call", "tolerance", "way"),
    [
        *(("ode_rk45" + CHAIN_CALL.format(""), 2e-5, way) for way in WAYS),
        ("ode_ckrk_tol" + CHAIN_CALL.format("1e-11, 1e-11, 10000,"), 1e-9, "traced"),
        ("ode_adams" + CHAIN_CALL.format(""), 1e-8, "traced"),
        ("ode_bdf" + CHAIN_CALL.format(""), 1e-8, "traced"),
        ("ode_adjoint_tol_ctl" + CHAIN_CALL.format(ADJOINT), 1e-7, "traced"),
        ("integrate_ode_rk45" + OLD_CALL.format(", 1e-10, 1e-10, 1e4"), 1e-8, "traced"),
        ("integrate_ode_bdf" + OLD_CALL.format(""), 1e-8, "traced"),
    ],
)
def test_ode_has_a_gradient_for_every_argument(posterity, call, tolerance, way):
    kind = "array[4, 2] real" if call.startswith("integrate") else "array[4] vector[2]"
    body = f"{kind} y = {call}; for (k in 1:4) target += k * y[k, 1] * y[k, 2];"
    assert_matches(posterity, program(CHAIN, body, way, "y[1]"), chain, tolerance)


@pytest.mark.parametrize(("solver", "way"), [("bdf", "traced"), ("bdf", "slow"), ("rk45", "traced")])
def test_stiff_ode(posterity, solver, way):
    functions = "vector f(real t, vector y, real k, real w) { LOOP return [k * (cos(w * t) - y[1]), y[1]]'; }"
    body = f"target += sum(ode_{solver}_tol(f, [p[3], p[4]]', 0, {{1, 2}}, 1e-10, 1e-10, 9000, 1e7 * p[1], p[2])[2]);"

    def truth(p):
        k, w = 1e7 * p[0], p[1]
        scale = k / (k * k + w * w)
        first = scale * (k * np.cos(2 * w) + w * np.sin(2 * w))
        return first + p[3] + scale * (k * np.sin(2 * w) / w + 1 - np.cos(2 * w)) + (p[2] - scale * k) / k

    assert_matches(posterity, program(functions, body, way, "y[1]"), truth, 1e-7)


def test_ode_result_does_not_depend_on_other_lanes(posterity):
    functions = "vector f(real t, vector y, real mu) { return [y[2], mu * (1 - y[1]^2) * y[2] - y[1]]'; }"
    model = program(functions, "target += ode_bdf_tol(f, [2, p[2]]', 0, {1, 9}, 1e-7, 1e-7, 100000, p[1])[2, 1];")
    points = [[mu, 0.1, 0, 0, 0] for mu in (1, 5000, 1e300, 0.2, 3000, 7, 2, 3, 1, 5000)]
    together = posterity.logp(model, None, points)
    assert together[2]["lp"] == -np.inf
    for i in (0, 1, 5, 9):
        alone = posterity.logp(model, None, [points[i]])[0]
        assert alone["lp"] == together[i]["lp"]
        assert list(alone["grad"]) == list(together[i]["grad"])
        mu = points[i][0]
        slope = lambda t, y, mu=mu: [y[1], mu * (1 - y[0] ** 2) * y[1] - y[0]]  # noqa: E731
        truth = integrate.solve_ivp(slope, (0, 9), [2, 0.1], "LSODA", rtol=1e-9, atol=1e-9).y[0, -1]
        assert alone["lp"] == pytest.approx(truth, abs=1e-5)


def test_large_linear_system(posterity):
    functions = "vector f(real t, vector y, matrix a, vector rates) { return a * y - rates .* y; }"
    body = """
        matrix[20, 20] a = rep_matrix(0, 20, 20);
        for (i in 2:20) a[i, i - 1] = 2;
        target += sum(ode_adams(f, one_hot_vector(20, 1) * p[2], 0, {3}, a, rep_vector(p[1], 20))[1]);"""
    truth = lambda p: p[1] * np.exp(6 - 3 * p[0]) * stats.poisson.cdf(19, 6)  # noqa: E731
    assert_matches(posterity, program(functions, body), truth, 1e-8)


@pytest.mark.parametrize("way", WAYS)
def test_dae(posterity, way):
    functions = """
        vector f(real t, vector y, vector rate, real k, real c) {
          LOOP return [rate[1] + k * y[1], y[2] - c * y[1]^2]';
        }"""
    body = """
        vector[2] start = [p[3], p[2] * p[3]^2]';
        vector[2] rate = -p[1] * [start[1], 2 * start[2]]';
        target += sum(dae(f, start, rate, 0, {0.5, 1}, p[1], p[2])[2]);"""
    truth = lambda p: p[2] * np.exp(-p[0]) + p[1] * (p[2] * np.exp(-p[0])) ** 2  # noqa: E731
    assert_matches(posterity, program(functions, body, way, "y[1]"), truth, 1e-7)


ROOTS = """
    vector f(vector y, real a, vector b) { LOOP return [y[1] * exp(y[1]) - a, atan(y[2] - b[1] * y[1] - b[2])]'; }
    vector g(vector y, vector theta, array[] real x_r, array[] int x_i) { return f(y, theta[1], theta[2:3]); }"""


@pytest.mark.parametrize(
    ("call", "way"),
    [
        *(("solve_newton(f, [p[4], 30]', p[1], p[2:3])", way) for way in WAYS),
        ("solve_powell_tol(f, [5, -9]', 1e-10, 1e-9, 200, p[1], p[2:3])", "traced"),
        ("algebra_solver(g, [0, 0]', p, x_r, x_i)", "traced"),
        ("algebra_solver_newton(g, [0, 0]', p, x_r, x_i, 1e-3, 1e-6, 100)", "traced"),
    ],
)
def test_roots(posterity, call, way):
    truth = lambda p: special.lambertw(p[0]).real * (1 + p[1]) + p[2]  # noqa: E731
    assert_matches(posterity, program(ROOTS, f"target += sum({call});", way, "y[1]"), truth, 1e-12)


NORMAL = "exp(normal_lpdf(x | theta[1], theta[2]))"
BELOW, ABOVE = "negative_infinity()", "positive_infinity()"


def normal_mass(p, low, high):
    return stats.norm.cdf(high, p[0], p[1]) - stats.norm.cdf(low, p[0], p[1])


@pytest.mark.parametrize(
    ("integrand", "limits", "truth", "way"),
    [
        *((NORMAL, "-p[3], p[4]", lambda p: normal_mass(p, -p[2], p[3]), way) for way in WAYS),
        (NORMAL, f"p[3], {ABOVE}", lambda p: normal_mass(p, p[2], np.inf), "traced"),
        (NORMAL, f"{BELOW}, p[3]", lambda p: normal_mass(p, -np.inf, p[2]), "traced"),
        (NORMAL, f"p[3] > 1 ? {BELOW} : p[4], 2", lambda p: normal_mass(p, -np.inf if p[2] > 1 else p[3], 2), "traced"),
        (f"x * {NORMAL}", f"{BELOW}, {ABOVE}", lambda p: p[0], "traced"),
        ("x^(theta[1] + 2) * exp(-x)", f"0, {ABOVE}", lambda p: special.gamma(p[0] + 3), "traced"),
        (
            "x^(theta[1] - 1) * (x > 0.5 ? xc : 1 - x)^(theta[2] - 1)",
            "0, 1",
            lambda p: special.beta(p[0], p[1]),
            "traced",
        ),
    ],
)
def test_integrals(posterity, integrand, limits, truth, way):
    functions = f"""
        real f(real x, real xc, array[] real theta, array[] real x_r, array[] int x_i) {{ LOOP return {integrand}; }}"""
    body = f"target += integrate_1d(f, {limits}, {{p[1], p[2]}}, x_r, x_i);"
    assert_matches(posterity, program(functions, body, way, "x"), truth, 1e-9)


def test_solvers_nest(posterity):
    functions = """
        vector f(real t, vector y, real k) { return -k * y; }
        vector g(vector k, real start, real end) { return ode_bdf(f, [start]', 0, {2}, k[1])[1] - end; }"""
    model = program(functions, "target += solve_newton(g, [0]', p[1], p[2])[1];")
    assert_matches(posterity, model, lambda p: np.log(p[0] / p[1]) / 2, 1e-8)


def test_partial_sums(posterity):
    functions = """
        real part_lpmf(array[] int y, int first, int last, vector mu) { return poisson_lupmf(y | mu[first:last]); }
        vector job(vector shared, vector own, array[] real x, array[] int n) {
          return rep_vector(shared[1] * own[1] * x[1], n[1]);
        }"""
    body = """
        target += reduce_sum(part_lpmf, {3, 0, 1}, 1, p) + reduce_sum_static(part_lpmf, x_i, 2, p);
        target += map_rect(job, p[1:1], {p[4:4], p[5:5]}, {{2.0}, {3.0}}, {{1}, {2}});"""
    truth = lambda p: stats.poisson.logpmf([3, 0, 1], p[:3]).sum() + p[0] * (2 * p[3] + 6 * p[4])  # noqa: E731
    assert_matches(posterity, program(functions, body), truth, 1e-12)


def test_solvers_run_on_data_and_in_generated_quantities(posterity):
    draws = posterity.sample(
        """
        functions {
          vector f(real t, vector y, real k) { return -k * y; }
          vector g(vector y, real a) { return y^3 - a; }
        }
        transformed data { real known = ode_bdf(f, [1]', 0, {1}, 2)[1, 1] + solve_newton(g, [1]', 8)[1]; }
        parameters { real<lower=0> k; }
        model { k ~ gamma(5, 5); }
        generated quantities {
          real copy = known, time = uniform_rng(1, 2);
          real decayed = ode_adams(f, [k]', 0, {time}, k)[1, 1];
        }"""
    ).draws()
    assert draws["copy"] == pytest.approx(np.exp(-2) + 2, rel=1e-5)
    assert draws["decayed"] == pytest.approx(draws["k"] * np.exp(-draws["k"] * draws["time"]), rel=1e-4)


FAILING = """
    vector square_of(real t, vector y, real k) { return k * y^2; }
    vector picky(real t, vector y, real k) { if (t > 1) reject("too late"); return k * y; }
    vector longer(real t, vector y) { return append_row(y, y); }
    vector rootless(vector y, real k) { return y^2 + k; }
    real pole(real x, real xc, array[] real k, array[] real x_r, array[] int x_i) { return k[1] / x; }"""


def test_a_solver_in_an_arm_not_taken_does_no_harm(posterity):
    body = "if (p[1] < 1) target += ode_adams(square_of, [1]', 0, {1}, p[1])[1, 1]; else target += p[1];"
    assert_matches(posterity, program(FAILING, body), lambda p: 1 / (1 - p[0]) if p[0] < 1 else p[0], 1e-8)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        ("ode_rk45(square_of, [1]', 0, {2}, k)[1]", "may run off to infinity"),
        ("ode_bdf(square_of, [1]', 0, {2}, k)[1]", "may run off to infinity"),
        ("ode_rk45(picky, [1]', 0, {2}, k)[1]", "too late"),
        ("ode_bdf(picky, [1]', 0, {2}, k)[1]", "too late"),
        ("ode_rk45_tol(square_of, [-1]', 0, {99}, 1e-9, 1e-9, 5, k)[1]", "max_num_steps"),
        ("ode_bdf_tol(square_of, [-1]', 0, {99}, 1e-9, 1e-9, 5, k)[1]", "max_num_steps"),
        ("ode_rk45_tol(square_of, [-1]', 0, {99}, 0, 1e-9, 5, k)[1]", "relative tolerance is 0"),
        ("ode_rk45(square_of, [1]', 0, {k, 0.5}, -1)[1]", "must be in order"),
        ("ode_rk45(square_of, [log(-k)]', 0, {1}, -1)[1]", "must be finite"),
        ("ode_rk45(square_of, [1]', 0, {1}, log(-k))[1]", "at time 0, the function or its derivative is"),
        ("ode_rk45(longer, [k]', 0, {1})[1]", "returns 2 values, but must return 1"),
        ("solve_newton(rootless, [1]', k)", "no solution"),
        ("integrate_1d(pole, 0, 1, {k}, x_r, x_i)", "does not settle"),
        ("integrate_1d(pole, k, 1, {k}, x_r, x_i)", "lower limit"),
    ],
)
def test_failures_say_why(posterity, call, words):
    model = posterity.inputs(program(FAILING, f"real k = 2 + exp(p[1]); target += {call};"))
    points = posterity.write("points.json", {"points": [{"x": POINTS[0]}]})
    status = 1 if "must return" in words or "tolerance is" in words else 0  # these fail at every point
    assert words in posterity.run("logp", *model, "--points", points, status=status).stderr


def test_solvers_in_a_long_loop(posterity):
    functions = "vector f(real t, vector y, real k) { return -k * y; }"
    body = "for (i in 1:300) target += ode_adams(f, [p[2]]', 0, {i / 300.0}, p[1])[1, 1];"
    truth = lambda p: p[1] * np.exp(-p[0] * np.arange(1, 301) / 300).sum()  # noqa: E731
    assert_matches(posterity, program(functions, body), truth, 1e-8)


def test_an_absent_function_is_refused_before_anything_runs(posterity):
    model = """
        transformed data { print("ran"); }
        generated quantities { if (0) print(generate_laplace_options(2)); }"""
    assert "generate_laplace_options is valid Stan" in posterity.run("check", *posterity.inputs(model)).stderr
    message = posterity.refusal(model)
    assert "model.stan:3:45: error: Posterity does not have the function generate_laplace_options" in message
    assert "ran\n" not in message
