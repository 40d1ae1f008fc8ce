"""The evaluator: branches on parameters, what cannot be traced, indexing, and run-time errors."""

import math

import numpy as np
import pytest

POINTS = [
    (-1.5, 0.3),
    (0.4, -2.0),
    (2.2, 1.1),
    (-0.2, -0.6),
    (3.5, 0.9),
    (0.9, 2.5),
    (-2.7, 1.9),
    (1.4, -0.1),
    (0.1, 0.2),
]


def halvings(x):
    count = 0
    while x > 0.1:
        x, count = x / 2, count + 1
    return x * count


def first_above(a, b):
    return next((k * b for k in range(1, 4) if k > a), -a)


# Each entry: functions, the model block, and the log density; None is a rejection.
PROGRAMS = {
    "if and else": ("", "if (a > 0) target += a * b; else if (b > 0) target += -a * a; else target += b;",
                    lambda a, b: a * b if a > 0 else -a * a if b > 0 else b),
    "an arm not taken is NaN": ("", "target += a > 0 ? sqrt(a) * log(a) : b;",
                                lambda a, b: math.sqrt(a) * math.log(a) if a > 0 else b),
    "assignments in arms": ("", "vector[20] v = rep_vector(b, 20); real s = 1; if (a > b) { v *= a; s = a; v[3] = 0; }"
                            "target += sum(v) + s;", lambda a, b: 19 * a * b + a if a > b else 20 * b + 1),
    "early returns": ("real f(real a, real b) { for (k in 1:3) if (k > a) return k * b; return -a; }",
                      "target += f(a, b);", first_above),
    "a returned vector is not changed later": (
        "vector f(real a) { vector[2] v = [a, 1]'; if (a > 0) return v; v[1] = 7 * a; return v; }",
        "target += f(a)[1];", lambda a, b: a if a > 0 else 7 * a),
    "break and continue": ("", "for (k in 1:4) { if (k < b) continue; if (k > a + 2) break; target += k * a; }"
                           "target += b;", lambda a, b: b + sum(k * a for k in range(1, 5) if b <= k <= a + 2)),
    "short circuits guard what follows": (
        "int positive(real x) { if (x < 0) reject(\"no\"); return x > 1; }",
        "target += (a >= 0 && positive(a)) * b + (a < 0 || positive(a)) * a;",
        lambda a, b: (a > 1) * b + (a < 0 or a > 1) * a),
    "reject in an arm": ("", "if (a > 2) reject(\"a is \", a); target += a * b;", lambda a, b: None if a > 2 else a * b),
    "an error counts only when its arm is taken": (
        "", "vector[2] v = [a, b]'; if (a > 1) target += v[3]; target += v[2] * a;", lambda a, b: None if a > 1 else a * b),
    "a failed argument check": ("", "target += exponential_lpdf(1 | a) + b;", lambda a, b: math.log(a) - a + b if a > 0 else None),
    "an index that depends on a parameter": (
        "", "vector[6] v = [a, b, a * b, 4, a * a, 6]'; int k = 1 + (a > 0) + 3 * (b > 0); v[k] *= 2; target += v[k] + v[1];",
        lambda a, b: 4 * a if a <= 0 and b <= 0 else 2 * [a, b, 0, 4, a * a][(a > 0) + 3 * (b > 0)] + a),
    "a while on a parameter": ("", "real x = exp(a); int n = 0; while (x > 0.1) { x /= 2; n += 1; } target += x * n + b;",
                               lambda a, b: halvings(math.exp(a)) + b),
    "a while that a parameter breaks": (
        "", "real x = exp(a); int n = 0; while (1) { if (x <= 0.1) break; x /= 2; n += 1; } target += x * n;",
        lambda a, b: halvings(math.exp(a))),
    "a recursion on a parameter": ("real f(real x, int n) { if (x <= 0.1) return x * n; return f(x / 2, n + 1); }",
                                   "target += f(exp(a), 0);", lambda a, b: halvings(math.exp(a))),
    "a size that depends on a parameter": ("", "int n = a > 0 ? 3 : 1; vector[n] v = rep_vector(b, n); target += sum(v);",
                                           lambda a, b: b * (3 if a > 0 else 1)),
    "target() and _lp functions": ("void twice_lp() { target += target(); }", "target += a * b; if (a > 0) twice_lp();",
                                   lambda a, b: a * b * (1 + (a > 0))),
    "tuples swap": ("", "tuple(real, vector[2]) t = (a, [b, 1]'); real x = b; (x, t.1) = (t.1, x); target += x * t.1 ^ 2 + t.2[1];",
                    lambda a, b: a * b * b + b),
    "arrays of tuples": ("", "array[2] tuple(real, array[2] int) t = {(a, {1, 2}), (b, {3, 4})}; t[1].2[2] = 5; t[2].1 *= a;"
                         "for (u in t) target += u.1 * u.2[2];", lambda a, b: 5 * a + 4 * a * b),
    "overlapping assignment": ("", "vector[3] v = [a, b, 1]'; v[2:3] = v[1:2]; v[{3, 1, 2}] = v; target += v[1] + 2 * v[2] + 4 * v[3];",
                               lambda a, b: 5 * a + 2 * b),
    "a loop's end moves": ("", "int n = 300; for (i in 1:n) { target += a; n -= 1; } n = 1; for (i in 1:n) { target += b; n += i < 3; }",
                           lambda a, b: 150 * a + 3 * b),
    "a parameter moves a loop's end": ("", "int n = 3; for (i in 1:n) { target += a * b; if (a > i) n = i; }",
                                       lambda a, b: a * b * (1 if a > 1 else 3)),
    "a loop changes its container": (
        "", "vector[20] v = a * ones_vector(20); for (x in v) { target += x; v[20] = b; }"
        "array[2] vector[1] w = {[a]', [1]'}; for (x in w) { w[1, 1] = 0; w[2, 1] = b; target += x[1]; }",
        lambda a, b: 20 * a + 2 * b),
    "an infinite cutpoint": (
        "", "target += sum(inv_logit((append_row(rep_vector(1, 20), positive_infinity()) - a) / exp(b)));",
        lambda a, b: 1 + 20 / (1 + math.exp((a - 1) / math.exp(b)))),
    "missing rows that are never used": (
        "", "vector[20] x = linspaced_vector(20, 1, 20) / 20, m; x[1] = not_a_number(); m[2:] = a * x[2:];"
        "target += sum(sin(x * b)[2:]) + sum((m * b)[2:]);",
        lambda a, b: sum(math.sin(k * b / 20) + a * k * b / 20 for k in range(2, 21))),
    "ints divide as ints": ("", "target += (7 %/% 2) * a + (-7 % 3) * b + 7.0 / 2;", lambda a, b: 3 * a - b + 3.5),
    "overloads": ("real f(int x) { return 1; } real f(real x) { return x; }", "target += f(2) * b + f(a) * 3;", lambda a, b: b + 3 * a),
}  # fmt: skip


@pytest.mark.parametrize("name", PROGRAMS)
def test_density_and_gradient(posterity, name):
    functions, model, truth = PROGRAMS[name]
    found = posterity.logp(f"functions {{ {functions} }} parameters {{ real a, b; }} model {{ {model} }}", None, POINTS)
    step = 1e-6
    for (a, b), point in zip(POINTS, found, strict=True):
        if truth(a, b) is None:
            assert point["lp"] == -math.inf
            continue
        assert point["lp"] == pytest.approx(truth(a, b), abs=1e-12)
        slopes = [truth(a + step, b) - truth(a - step, b), truth(a, b + step) - truth(a, b - step)]
        assert point["grad"] == pytest.approx(np.array(slopes) / (2 * step), abs=1e-7)


@pytest.mark.parametrize("size", [3, 9])
def test_indexing_matches_numpy(posterity, size):
    random = np.random.default_rng(size)
    x = random.normal(size=(2, size, size))
    picks = random.integers(size, size=size + 2)
    every = slice(None)
    forms = {
        "x[2, 3, 1]": x[1, 2, 0],
        "x[2][3]'": x[1, 2],
        "x[1, :, 2]": x[0, every, 1],
        "to_vector(x[1, 2:, :2])": x[0, 1:, :2].T,
        "to_vector(x[2, picks, picks])": x[1][np.ix_(picks, picks)].T,
        "to_vector(x[:, 2, 3])": x[every, 1, 2],
        "to_vector(x[{2, 2, 1}][3, picks])": x[0, picks].T,
        "x[1, 3:2, 1]": np.zeros(0),
    }
    terms = "".join(f"{{ vector[{v.size}] v = rep_vector(1, {v.size}) .* {'rep_vector(' + k + ', 1)' if v.ndim == 0 else k};"
                    "for (i in 1:rows(v)) target += i * v[i] ^ 2; }" for k, v in forms.items())  # fmt: skip
    model = f"data {{ array[{size + 2}] int picks; }} parameters {{ array[2] matrix[{size}, {size}] x; }} model {{ {terms} }}"
    [found] = posterity.logp(model, {"picks": picks + 1}, [x.transpose(0, 2, 1).ravel()])
    assert found["lp"] == pytest.approx(sum(np.arange(1, v.size + 1) @ v.ravel() ** 2 for v in forms.values()))
    assert found["constrained"] == pytest.approx(x.ravel(order="F"))


def test_columns_of_tuples_and_complex_numbers(posterity):
    model = """generated quantities {
      array[2] tuple(int, vector[2]) t = {(1, [2, 3]'), (4, [5, 6]')};
      array[2] complex z = {7, 8i};
      array[2] row_vector[2] r = {[9, 11], [10, 12]};
    }"""
    draws = posterity.sample(model, None, "--draws", 2).draws()
    assert [(name, x[0, 0]) for name, x in draws.items() if not name.endswith("__")] == [
        ("t.1:1", 1), ("t.1:2.1", 2), ("t.1:2.2", 3), ("t.2:1", 4), ("t.2:2.1", 5), ("t.2:2.2", 6),
        ("z.1.real", 7), ("z.1.imag", 0), ("z.2.real", 0), ("z.2.imag", 8),
        ("r.1.1", 9), ("r.2.1", 10), ("r.1.2", 11), ("r.2.2", 12),
    ]  # fmt: skip


@pytest.mark.parametrize("loop", ["", "while (c < 0) c = normal_rng(0, 1);"], ids=["traced", "point by point"])
def test_random_draws_are_never_merged(posterity, loop):
    model = f"""generated quantities {{
      real a = normal_rng(0, 1), b = normal_rng(0, 1), c = -1;
      array[20] real many = normal_rng(rep_vector(0, 20), 1), looped;
      for (i in 1:20) looped[i] = normal_rng(0, 1);
      {loop}
    }}"""
    draws = posterity.sample(model, None, "--draws", 250).draws()
    table = np.array([x.ravel() for name, x in draws.items() if name != "c" and not name.endswith("__")])
    assert np.abs(np.cov(table) - np.eye(42)).max() < 5 * math.sqrt(2 / 2000)
    assert (draws["c"] >= 0).all() == bool(loop)


def test_a_rejection_in_generated_quantities_spoils_only_that_draw(posterity):
    model = """parameters { real x; } model { x ~ normal(0, 1); }
    generated quantities { real y = x; if (x > 1) reject("too large"); }"""
    draws = posterity.sample(model).draws()
    assert (np.isnan(draws["y"]) == (draws["x"] > 1)).all()


ERRORS = {
    "index": ("model { vector[3] v; for (n in 1:3) target += v[k[n]] * a; }",
              ["model.stan:2:", "index 47", "for v", "vector[3]", "n is 2"]),
    "gather": ("model { vector[3] v = rep_vector(a, 3); target += v[k]; }", ["index 47", "element 2", "for v"]),
    "sizes": ("model { vector[3] v = rep_vector(a, 2); }", ["v is vector[3]", "vector[2]"]),
    "variate": ("model { k ~ binomial(5, inv_logit(a)); }", ["binomial", "k[2] is 47"]),
    "division": ("transformed parameters { real b = k[1] %/% k[3]; }", ["division by zero"]),
    "overflow": ("model { target += a + k[2] * 100000000; }", ["overflow", "4700000000"]),
    "bound": ("transformed parameters { vector<upper=1>[2] v = [0, 2 + a ^ 2]'; }", ["v[2] is", "at most 1"]),
    "no start": ("model { target += log(-1 - a ^ 2); }", ["model.stan:2:", "adds nan"]),
    "truncation": ("model { k ~ poisson(exp(a)) T[, 9]; }", ["k[2] is 47", "above", "9"]),
    "fatal": ("model { a ~ normal(0, 1); if (a > 1) fatal_error(\"stop at \", a); }", ["stop at"]),
    "huge": ("model { matrix[1000000, 1000000] m; }", ["1e+12 elements", "limit"]),
    "negative size": ("model { vector[k[3] - 1] v; }", ["negative", "k[3] - 1 is -1"]),
}  # fmt: skip


@pytest.mark.parametrize("name", ERRORS)
def test_run_time_errors_name_the_cause(posterity, name):
    blocks, words = ERRORS[name]
    message = posterity.refusal("data { array[3] int k; } parameters { real a; }\n" + blocks, {"k": [1, 47, 0]})
    assert [word for word in words if word not in message] == [], message


@pytest.mark.parametrize(
    ("data", "words"),
    [
        ({"n": 2}, ["y is missing from data.json"]),
        ({"n": 2, "Y": [1, 2]}, ["did you mean 'Y'"]),
        ({"n": 2, "y": [1, 2, 3]}, ["declared with 2 values", "gives it 3"]),
        ({"n": 2.5, "y": [1, 2]}, ["n is 2.5", "whole number"]),
        ({"n": 2, "y": [1, -2]}, ["y[2] is -2", "at least 0"]),
    ],
)
def test_bad_data_are_named(posterity, data, words):
    message = posterity.refusal("data { int n; vector<lower=0>[n] y; }", data)
    assert [word for word in words if word not in message] == [], message


def test_endless_recursion_is_refused(posterity):
    model = "functions { int f(int n) { return f(n + 1); } } transformed data { int x = f(1); }"
    assert "recursion of f is too deep" in posterity.refusal(model)


@pytest.mark.parametrize("likelihood", ["y ~ normal(b[1] + b[2] * x + b[3] * z + u[g], s);",
    "for (n in 1:N) y[n] ~ normal(b[1] + b[2] * x[n] + b[3] * z[n] + u[g[n]], s);"])  # fmt: skip
def test_sufficient_statistics_keep_their_digits(posterity, likelihood):
    """Collinear, badly scaled predictors and a large mean, near the mode, against exact fractions."""
    from fractions import Fraction

    random = np.random.default_rng(5)
    x = 1e6 + random.normal(size=1500)
    z = 1e-6 * x + 1e-10 * random.normal(size=1500)
    g = random.integers(4, size=1500)
    point = [1e8, 2.0, 3e5, 0.5, -0.5, 0.25, 0.0, 0.0]
    y = point[0] + point[1] * x + point[2] * z + np.array(point[3:7])[g] + random.normal(size=1500)
    model = f"""data {{ int N; vector[N] x, z, y; array[N] int g; }}
    parameters {{ vector[3] b; vector[4] u; real<lower=0> s; }} model {{ {likelihood} }}"""
    [found] = posterity.logp(model, {"N": 1500, "x": x, "z": z, "y": y, "g": g + 1}, [point])
    b = [Fraction(value) for value in point]
    residuals = np.array(
        [
            float(Fraction(y[n]) - b[0] - b[1] * Fraction(x[n]) - b[2] * Fraction(z[n]) - b[3 + g[n]])
            for n in range(1500)
        ]
    )
    # One rounding of a value near 1e8 is 1e-8.
    assert found["lp"] == pytest.approx(-0.5 * residuals @ residuals - 750 * math.log(2 * math.pi), abs=5e-6)
    assert found["grad"][3:7] == pytest.approx(np.bincount(g, residuals), abs=5e-5)
