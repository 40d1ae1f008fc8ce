"""Long loops are traced once, on columns. Each must agree with the same loop run pass by pass, on plain numbers."""

import numpy as np
import pytest

N = 600
HEAD = """
functions {
  real pick(vector v, int k) { if (k > 2) return v[k] * v[1]; return sum(head(v, k)); }
}
data { int N; vector[N] x; array[N] int g, y; matrix[N, 20] X; }
parameters { vector[4] a; vector[20] b; }
model {
  vector[N] mu = x * a[1];
  matrix[N, 2] m = rep_matrix(a[2], N, 2);
  array[2, N] real r = rep_array(1.5, 2, N);
  real total = a[3];
  int count = 0;
"""
TAIL = "target += dot_product(mu, x) + sum(m[:, 1] .* x) + sum(square(m)) + dot_product(r[2], to_array_1d(x)) + total * count + total;"
BODIES = {
    "regression": "mu[n] += a[g[n]] + X[n] * b; target += poisson_log_lpmf(y[n] | mu[n] / 9);",
    "an inner loop": "real eta = 0; for (k in 1:20) eta += X[n, k] * b[k]; x[n] ~ student_t(4, eta, exp(a[1]));",
    "branches on data": "if (y[n] == 0) mu[n] = 1; else if (x[n] > 0) target += normal_lccdf(x[n] | a[2], 2); else m[n, 1] = mu[n];",
    "a branch that guards an index": "if (n > 1) target += square(x[n] - a[1] * x[n - 1]);",
    "branches on parameters": "if (x[n] > a[1]) continue; r[2, n] = x[n] < a[2] ? b[g[n]] : mu[n]; total -= r[2, n]; count += 1;",
    "ragged sizes": "vector[g[n]] v = head(a, g[n]) * x[n]; target += log_sum_exp(v) + pick(a, g[n]);",
    "rows and local vectors": "vector[4] v = a * x[n]; v[g[n]] = 0; m[n] = [v[1], log_sum_exp(v)]; m[n, 1 + y[n] % 2] *= v[4];",
    "a recurrence": "if (n > 1) mu[n] = 0.5 * mu[n - 1] + x[n];",
    "adding by group": "mu[g[n]] += x[n] * a[2];",
    "a running total": "total += x[n] * a[1] / N; mu[n] = total;",
    "the target so far": "target += x[n] * a[1] - target() / N;",
    "large vectors": "target += sum(exp(x * a[1] / n)) / N;",
}


@pytest.mark.parametrize("name", BODIES)
def test_a_loop_on_columns_agrees_with_one_by_one(posterity, name):
    random = np.random.default_rng(3)
    data = {
        "N": N,
        "x": random.normal(size=N),
        "g": random.integers(1, 5, N),
        "y": random.poisson(1.0, N),
        "X": random.normal(size=(N, 20)),
    }
    points = random.normal(size=(2, 24))
    # No parameter-dependent `while` can be traced in advance, so this one sends the program point by point.
    pointwise = "while (a[1] > 99) total = 0;"
    fast, slow = (
        posterity.logp(f"{HEAD} {first} for (n in 1:N) {{ {BODIES[name]} }} {TAIL} }}", data, points)
        for first in ("", pointwise)
    )
    for found, wanted in zip(fast, slow, strict=True):
        assert np.isfinite(wanted["lp"])
        assert found["lp"] == pytest.approx(wanted["lp"], rel=1e-11)
        assert found["grad"] == pytest.approx(wanted["grad"], rel=1e-9, abs=1e-9)


def test_an_error_in_a_long_loop_names_its_pass(posterity):
    model = "data { array[500] int g; } parameters { vector[3] a; } model { for (n in 1:500) target += a[g[n]]; }"
    message = posterity.refusal(model, {"g": [1] * 321 + [9] + [2] * 178})
    assert "index 9" in message
    assert "n is 322" in message


def test_draws_in_a_long_loop_are_independent(posterity):
    model = "generated quantities { real total = 0; for (n in 1:400) total += normal_rng(0, 1) + std_normal_rng(); }"
    assert posterity.sample(model).variables["total"]["sd"] == pytest.approx(800**0.5, rel=0.05)
