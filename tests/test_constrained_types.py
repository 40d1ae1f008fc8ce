"""Each constrained type: valid values, the Jacobian against differences, Stan's ordering, and the way back."""

import numpy as np
import pytest
from scipy import linalg, special

LOWER_INFINITE = "[negative_infinity(), 0, negative_infinity(), 1]'"
UPPER_INFINITE = "[1, positive_infinity(), positive_infinity(), 3]'"


def helmert(y):
    return linalg.helmert(len(y) + 1).T @ y


def by_rows(y, shape, gap):
    filled = np.zeros(shape)
    filled[np.tril_indices(shape[0], -gap, shape[1])] = y
    return filled


def covariance_factor(y, shape):
    factor = by_rows(y, shape, 0)
    np.fill_diagonal(factor, np.exp(np.diag(factor)))
    return factor


def broken_sticks(partials):
    left = np.cumprod(np.c_[np.ones(len(partials)), 1 - partials[:, :-1] ** 2], axis=1)
    return (partials + np.eye(len(partials))) * np.sqrt(left)


def correlations(y, n):
    partials = np.zeros((n, n))
    partials.T[np.triu_indices(n, 1)] = np.tanh(y)
    return broken_sticks(partials) @ broken_sticks(partials).T


def gram(factor):
    return factor @ factor.T


def types(n):
    """The declaration, the number of free values, the transform, and the elements that determine the rest."""
    pairs, strict, lower = n * (n - 1) // 2, np.tril_indices(n, -1), np.tril_indices(n)

    def grid(y, rows):
        return y.reshape((rows, -1), order="F")

    return {
        "lower": (f"vector<lower=-2>[{n}]", n, lambda y: np.exp(y) - 2, ...),
        "upper": (f"row_vector<upper=3>[{n}]", n, lambda y: 3 - np.exp(y), ...),
        "both": (f"vector<lower=-1, upper=4>[{n}]", n, lambda y: 5 * special.expit(y) - 1, ...),
        "scaled": (f"vector<offset=1, multiplier=3>[{n}]", n, lambda y: 1 + 3 * y, ...),
        "infinite": (
            f"vector<lower={LOWER_INFINITE}, upper={UPPER_INFINITE}>[4]",
            4,
            lambda y: np.array([1 - np.exp(y[0]), np.exp(y[1]), y[2], 1 + 2 * special.expit(y[3])]),
            ...,
        ),
        "ordered": (f"ordered[{n}]", n, lambda y: np.r_[y[0], np.exp(y[1:])].cumsum(), ...),
        "positive_ordered": (f"positive_ordered[{n}]", n, lambda y: np.exp(y).cumsum(), ...),
        "simplex": (f"simplex[{n}]", n - 1, lambda y: special.softmax(helmert(y)), np.s_[1:]),
        "columns": (
            f"column_stochastic_matrix[3, {n}]",
            2 * n,
            lambda y: special.softmax(helmert(grid(y, 2)), 0),
            np.s_[1:],
        ),
        "simplexes": (
            f"array[2, {n}] simplex[3]",
            4 * n,
            lambda y: special.softmax(helmert(grid(y, 2)), 0).T.reshape(2, n, 3),
            np.s_[..., 1:],
        ),
        "rows": (
            f"row_stochastic_matrix[2, {n}]",
            2 * (n - 1),
            lambda y: special.softmax(helmert(grid(y, 2).T).T, 1),
            np.s_[:, 1:],
        ),
        "zero_vector": (f"sum_to_zero_vector[{n}]", n - 1, helmert, ...),
        "zero_matrix": (
            f"sum_to_zero_matrix[3, {n}]",
            2 * (n - 1),
            lambda y: np.roll(helmert(helmert(grid(y, 2)).T).T, (-1, -1), (0, 1)),
            ...,
        ),
        "tall_factor": (f"cholesky_factor_cov[{n}, 2]", 2 * n - 1, lambda y: covariance_factor(y, (n, 2)), ...),
        "covariance": (f"cov_matrix[{n}]", pairs + n, lambda y: gram(covariance_factor(y, (n, n))), lower),
        "factor": (
            f"cholesky_factor_corr[{n}]",
            pairs,
            lambda y: broken_sticks(by_rows(np.tanh(y), (n, n), 1)),
            strict,
        ),
        "correlation": (f"corr_matrix[{n}]", pairs, lambda y: correlations(y, n), strict),
    }


def log_jacobian(transform, y, chosen):
    steps = 1e-6 * np.eye(len(y))
    slopes = np.array([(transform(y + step) - transform(y - step))[chosen].ravel() / 2e-6 for step in steps])
    return np.log(linalg.svdvals(slopes)).sum()


@pytest.mark.parametrize("n", [3, 18])
@pytest.mark.parametrize("name", types(3))
def test_transform(posterity, name, n):
    declaration, size, transform, chosen = types(n)[name]
    y, direction = np.random.default_rng(n).normal(size=(2, size)) / 4
    points = [y, y - 1e-5 * direction, y + 1e-5 * direction]
    model = f"parameters {{ {declaration} x; }} model {{ target += square(x); }}"
    here, below, above = posterity.logp(model, None, points)
    x = transform(y)
    assert here["constrained"] == pytest.approx(x.T.ravel(), abs=1e-13)
    assert here["lp"] == pytest.approx(log_jacobian(transform, y, chosen) + np.sum(x**2), abs=1e-5)
    assert here["grad"] @ direction == pytest.approx((above["lp"] - below["lp"]) / 2e-5, rel=1e-6, abs=1e-6)


def test_unit_vector(posterity):
    (point,) = posterity.logp("parameters { unit_vector[2] x; }", None, [[3, -4]])
    assert (point["lp"], *point["constrained"], *point["grad"]) == pytest.approx([-12.5, 0.6, -0.8, -3, 4])


def test_correlations_near_one_keep_a_finite_jacobian(posterity):
    model = "parameters { cholesky_factor_corr[2] L; } model { L ~ lkj_corr_cholesky(2); }"
    (point,) = posterity.logp(model, None, [[30]])
    assert (point["lp"], *point["grad"]) == pytest.approx([np.log(0.75) + 2 * (np.log(4) - 60), -4])


# The name before `_constrain`, the free values, the other arguments, and whether the way back takes those too.
FUNCTIONS = [
    ("lower_bound", "y", ", -1", True),
    ("upper_bound", "y", ", 2", True),
    ("lower_upper_bound", "y", ", -1, 2", True),
    ("lower_upper_bound", "y", ", negative_infinity(), 2", True),
    ("offset_multiplier", "y", ", 1, 2", True),
    ("ordered", "y", "", False),
    ("positive_ordered", "y", "", False),
    ("simplex", "y", "", False),
    ("sum_to_zero", "y", "", False),
    ("sum_to_zero", "to_matrix(y, 3, rows(y) %/% 3)", "", False),
    ("stochastic_row", "to_matrix(y, 3, rows(y) %/% 3)", "", False),
    ("stochastic_column", "to_matrix(y, 3, rows(y) %/% 3)", "", False),
    ("cholesky_factor_cov", "y", ", K, K", False),
    ("cov_matrix", "y", ", K", False),
    ("cholesky_factor_corr", "y", ", K + 1", False),
    ("corr_matrix", "y", ", K + 1", False),
]


@pytest.mark.parametrize("order", [3, 6])
def test_functions_return_to_the_free_values_and_add_no_jacobian(posterity, order):
    size = order * (order + 1) // 2
    trips = [
        f"target += weight[{i + 1}] * c' * to_vector({name}_unconstrain({name}_constrain({free}{rest}){rest * both}));"
        for i, (name, free, rest, both) in enumerate(FUNCTIONS)
    ]
    model = f"""data {{ int K; vector[{size}] c; }} parameters {{ vector[{size}] y; vector[{len(trips)}] weight; }}
        model {{ {" ".join(trips)} }}"""
    y, c = np.random.default_rng(order).normal(size=(2, size)) / 2
    points = [np.r_[y, weights] for weights in np.eye(len(trips))]
    for function, point in zip(FUNCTIONS, posterity.logp(model, {"K": order, "c": c}, points), strict=True):
        assert (point["lp"], *point["grad"][:size]) == pytest.approx([y @ c, *c], abs=1e-9), function


def test_jacobian_functions_take_arrays_and_match_the_types(posterity):
    declared = "parameters { array[2] simplex[4] s; array[2] corr_matrix[3] R; array[2] unit_vector[3] u; }"
    called = """parameters { array[2] vector[3] a, b, c; }
        transformed parameters {
          array[2] vector[4] s = simplex_jacobian(a);
          array[2] matrix[3, 3] R = corr_matrix_jacobian(b, 3);
          array[2] vector[3] u = unit_vector_jacobian(c);
        }"""
    use = "model { target += s[2, 1] + R[1, 3, 2] + u[2, 3]; }"
    first, second = (posterity.logp(model + use, None, [np.sin(np.arange(18))])[0] for model in (declared, called))
    assert (first["lp"], *first["grad"]) == pytest.approx([second["lp"], *second["grad"]])


def test_the_smallest_sizes(posterity):
    model = """parameters {
        simplex[1] s; array[2] simplex[1] ss; array[2] ordered[0] o; positive_ordered[0] p; sum_to_zero_vector[1] z; sum_to_zero_matrix[1, 2] m;
        corr_matrix[1] R; cholesky_factor_corr[1] L; cholesky_factor_corr[0] none; cov_matrix[0] S; corr_matrix[0] C;
        row_stochastic_matrix[0, 2] P; column_stochastic_matrix[1, 2] Q; ordered[1] x;
    } model { L ~ lkj_corr_cholesky(2); none ~ lkj_corr_cholesky(2); s ~ dirichlet([3]'); }"""
    (point,) = posterity.logp(model, None, [[5]])
    assert (point["lp"], *point["constrained"]) == pytest.approx([0, 1, 1, 1, 0, 0, 0, 1, 1, 1, 1, 5])


@pytest.mark.parametrize("name", sorted(set(types(3)) - {"simplexes"}))
def test_valid_data_and_starting_values_are_accepted(posterity, name):
    declaration, size, transform, _ = types(5)[name]
    x = transform(np.cos(np.arange(size)))
    model = f"""data {{ {declaration} given; }} parameters {{ {declaration} x; }}
        model {{ target += -1e4 * sum(square(x - given)); }}"""
    start = posterity.write("start.json", {"x": x})
    fit = posterity.sample(model, {"given": x}, "--init", start, "--chains", 1, "--warmup", 0, "--draws", 4)
    first = [draws[0, 0] for column, draws in fit.draws().items() if column.startswith("x.")]
    assert first == pytest.approx(x.T.ravel(), abs=0.2)


@pytest.mark.parametrize(
    ("declaration", "value", "message"),
    [
        ("simplex[2]", [0.5, 0.6], "sum to 1.1"),
        ("simplex[2]", [1.5, -0.5], "a probability is -0.5"),
        ("ordered[3]", [1, 2, 2], "2 comes after 2"),
        ("positive_ordered[2]", [-1, 2], "first element is -1"),
        ("unit_vector[2]", [1, 1], "sum to 2"),
        ("sum_to_zero_vector[2]", [1, 1], "sum to 2"),
        ("sum_to_zero_matrix[2, 2]", [[1, -1], [1, -1]], "a column sums to 2"),
        ("row_stochastic_matrix[2, 2]", [[1, 1], [0, 0]], "a row sums to 2"),
        ("column_stochastic_matrix[2, 2]", [[1, 0], [1, 0]], "a column sums to 2"),
        ("cov_matrix[2]", [[1, 0.5], [0.4, 1]], "not symmetric"),
        ("cov_matrix[2]", [[1, 2], [2, 1]], "not positive definite"),
        ("corr_matrix[2]", [[2, 0], [0, 1]], "diagonal is 2"),
        ("cholesky_factor_cov[2]", [[1, 3], [0, 1]], "above the diagonal is 3"),
        ("cholesky_factor_cov[2]", [[1, 0], [0, -1]], "diagonal is -1"),
        ("cholesky_factor_corr[2]", [[1, 0], [1, 1]], "sum to 2"),
    ],
)
def test_invalid_data_are_refused(posterity, declaration, value, message):
    refusal = posterity.refusal(f"data {{ {declaration} x; }}", {"x": value})
    assert "x is not a valid" in refusal and message in refusal
