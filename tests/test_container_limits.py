"""Containers at their limits: empty, mismatched, invalid, complex, and very long."""

import mpmath
import numpy as np
import pytest

NONE = "vector[0] e; matrix[0, 0] E; matrix[0, 3] W; matrix[3, 0] T; "
NONE += "array[0] real a; array[0] vector[3] vs; array[0] int k;"
SOME = "vector[3] v = [1, 2, 3]'; matrix[2, 3] A = [[1, 2, 3], [4, 5, 6]]; matrix[3, 3] I = identity_matrix(3);"

EMPTY = [
    ("sum(e) + dot_self(e) + dot_product(e, e) + norm2(e) + trace(E) + log_determinant(E) + log_determinant_spd(E)", 0),
    ("prod(e) * determinant(E)", 1),
    ("exp(log_sum_exp(e)) + exp(max(e)) + exp(-min(a))", 0),
    ("sum(T * e + 1) + sum(T * W + 1) + sum(e' * W + 1) + sum(tcrossprod(T) + 1) + size(W * v)", 24),
    ("size(softmax(e)) + size(cumulative_sum(a)) + size(sort_asc(e)) + size(reverse(vs)) + size(log_softmax(e))", 0),
    ("size(inverse(E)) + size(cholesky_decompose(E)) + size(matrix_exp(E)) + size(E \\ W) + size(inverse_spd(E))", 0),
    (
        "size(eigenvalues_sym(E)) + size(svd_U(T)) + size(qr_thin_Q(T)) + size(qr_R(W)) + rows(generalized_inverse(W))",
        3,
    ),
    (
        "size(head(v, 0)) + size(tail(v, 0)) + size(segment(v, 4, 0)) + cols(block(A, 1, 1, 0, 2)) + size(diagonal(W))",
        2,
    ),
    ("sum(append_row(W, A)) + sum(append_col(T, v)) + sum(append_row(e, v)) + size(append_array(vs, {v}))", 34),
    ("size(rows_dot_self(T)) + size(columns_dot_self(T)) + size(diag_matrix(e)) + rows(rep_matrix(v, 0))", 6),
    ("multi_normal_lpdf(vs | v, I) + multi_normal_lpdf(e | e, E) + multi_student_t_lpdf(vs | 3, v, I)", 0),
    ("categorical_logit_lpmf(k | v) + ordered_logistic_lpmf(k | e, v) + dirichlet_lpdf(vs | v)", 0),
    ("normal_id_glm_lpdf(e | W, 0, v, 1) + categorical_logit_glm_lpmf(k | W, v, I) + log_mix(v / 6, vs)", 0),
    ("hmm_marginal(T, I, v / 6) + size(hmm_hidden_state_prob(T, I, v / 6)) + size(gp_exp_quad_cov(a, 1, 1))", 0),
    ("size(csr_extract_u(T)) + sum(csr_matrix_times_vector(2, 3, e, k, {1, 1, 1}, v) + 1)", 6),
    ("ordered_logistic_lpmf(1 | 0.5, e) + ordered_probit_lpmf(1 | 0.5, e) + variance([4]) + sd({4.0})", 0),
]


def test_empty_containers(posterity):
    terms = "\n".join(f"target += x[{i + 1}] * ({expression});" for i, (expression, _) in enumerate(EMPTY))
    model = f"transformed data {{ {NONE} {SOME} }} parameters {{ vector[{len(EMPTY)}] x; }} model {{ {terms} }}"
    (point,) = posterity.logp(model, None, [np.ones(len(EMPTY))])
    for (expression, wanted), value in zip(EMPTY, point["grad"], strict=True):
        assert value == pytest.approx(wanted, abs=1e-12), expression


def test_complex_containers_move_part_by_part(posterity):
    model = """data { complex_vector[2] z; } generated quantities {
        complex_vector[3] first = append_row([5]', cumulative_sum(reverse(z)));
        complex_vector[6] x = append_row(first, rep_matrix(z, size(z) + 1)'[:, 2]);
    }"""
    columns = posterity.sample(model, {"z": [[1, 2], [3, 4]]}, "--chains", 1, "--draws", 4).draws()
    x = [complex(columns[f"x.{i}.real"][0, 0], columns[f"x.{i}.imag"][0, 0]) for i in range(1, 7)]
    assert x == [5, 3 + 4j, 4 + 6j, 3 + 4j, 3 + 4j, 3 + 4j]


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("A * A", "matrix[2, 3] and matrix[2, 3] do not match"),
        ("dot_product(v, e)", "vector[3] and vector[0] do not match"),
        ("append_row(A, T)", "matrix[2, 3] and matrix[3, 0] do not match"),
        ("append_col(A, v)", "matrix[2, 3] and vector[3] do not match"),
        ("append_array({v}, {e})", "do not match"),
        ("head(v, 4)", "4 elements were asked for, but there are only 3"),
        ("segment(v, 3, 2)", "elements 3 to 4 were asked for"),
        ("col(A, 0)", "column 0 was asked for, but must be from 1 to 3"),
        ("block(A, 1, 1, -1, 1)", "the number of rows is -1"),
        ("to_matrix(v, 2, 2)", "3 elements cannot make a matrix of 2 rows and 2 columns"),
        ("rep_vector(1, -2)", "a size is -2"),
        ("rep_matrix(1, 100000, 100000)", "the limit is"),
        ("mean(e)", "no elements"),
        ("max(k)", "no elements"),
        ("sum({2147483647, 1})", "overflow"),
        ("sort_asc([1, not_a_number()])", "NaN"),
        ("rank(v, 4)", "must be from 1 to 3"),
        ("quantile(v, 1.5)", "between 0 and 1"),
        ("hypergeometric_3F2(v, [4, 5], 1.5)", "diverges at 1.5"),
        ("inverse(A)", "must be square"),
        ("inverse(v * v')", "singular"),
        ("I \\ A", "do not match"),
        ("cholesky_decompose(-I)", "not positive definite"),
        ("cholesky_decompose([[1, 0.25], [0, 1]])", "element [2, 1] is 0, but [1, 2] is 0.25"),
        ("eigenvalues_sym(I / 0)", "must be finite"),
        ("diag_pre_multiply(v, A)", "3 and 2"),
        ("matrix_power(I, -1)", "exponent is -1"),
        ("csr_matrix_times_vector(1, 3, v, {1, 2, 4}, {1, 4}, v)", "an index is 4"),
        ("csr_to_dense_matrix(2, 3, v, {1, 2, 3}, {1, 9, 4})", "must not decrease"),
        ("gp_exp_quad_cov({v}, 1, {1.0})", "3 coordinates, but there are 1 length scales"),
        ("gp_matern32_cov({1.0}, 1, 0)", "length_scale is 0"),
        ("hmm_marginal(I, 2 * I, v / 6)", "a row sums to 2"),
        ("categorical_lpmf(4 | v / 6)", "the outcome is 4, but must be from 1 to 3"),
        ("categorical_lpmf({1, 0} | v / 6)", "the outcome is 0"),
        ("categorical_lpmf(1 | v)", "sum to 6"),
        ("multinomial_lpmf({1, 2} | v / 6)", "2 counts, but 3 categories"),
        ("ordered_logistic_lpmf(1 | 0, -v)", "-2 comes after -1"),
        ("ordered_logistic_lpmf({1, 2} | v, v)", "sizes must match"),
        ("multi_normal_lpdf(v | e, I)", "3 elements, but the location has 0"),
        ("multi_normal_lpdf(v | v, E)", "3 elements, but the matrix has 0 rows"),
        ("multi_normal_cholesky_lpdf(v | v, I + 1)", "above the diagonal is 1"),
        ("wishart_lpdf(I | 2, I)", "must be more than 2"),
        ("bernoulli_logit_glm_lpmf({0, 1, 1} | A, 0, v)", "sizes must match"),
    ],
)
def test_refusals_name_the_line_and_the_cause(posterity, expression, message):
    refusal = posterity.refusal(f"transformed data {{ {NONE} {SOME}\nprint({expression}); }}")
    assert "model.stan:2:" in refusal and message in refusal


@pytest.mark.parametrize("n", [2, 9])
def test_an_invalid_matrix_spoils_only_its_own_point(posterity, n):
    model = f"""parameters {{ real scale, skew; }} model {{
        matrix[{n}, {n}] S = scale * identity_matrix({n});
        S[1, 2] = skew;
        target += log_determinant_spd(S);
    }}"""
    points = posterity.logp(model, None, [[2, 0], [-1, 0], [3, 0], [2, 0.1], [0, 0]])
    assert [point["lp"] for point in points] == pytest.approx([n * np.log(2), -np.inf, n * np.log(3), -np.inf, -np.inf])


def test_long_vectors(posterity):
    n = 100_001
    model = f"""transformed data {{ vector[{n}] d = sin(linspaced_vector({n}, 1, {n})); }}
        parameters {{ real x; }}
        model {{ target += max(x * d) + log_sum_exp(x * d) + cumulative_sum(x * d)[{n}] + sort_asc(x * d)[7]; }}"""
    d = np.sin(np.arange(1, n + 1))
    linear, weights = d.max() + d.sum() + np.sort(d)[6], np.exp(2 * d)
    (point,) = posterity.logp(model, None, [[2]])
    assert point["lp"] == pytest.approx(2 * linear + np.log(weights.sum()))
    assert point["grad"] == pytest.approx([linear + weights @ d / weights.sum()])


@pytest.mark.parametrize("z", [1, -1])
def test_a_hypergeometric_series_on_its_circle_of_convergence(posterity, z):
    """The last parameters cancel, which leaves Gauss's function."""
    model = f"parameters {{ real a; }} model {{ target += hypergeometric_3F2([a, 1.5, 7], [2.5, 7], {z}); }}"
    (point,) = posterity.logp(model, None, [[0.7]])

    def gauss(a):
        return mpmath.hyp2f1(a, 1.5, 2.5, z)

    assert (point["lp"], *point["grad"]) == pytest.approx([float(gauss(0.7)), float(mpmath.diff(gauss, 0.7))], rel=1e-9)


@pytest.mark.parametrize("n", [2, 19])
@pytest.mark.parametrize(
    "expression",
    [
        "log_determinant_spd(x * I)",
        "log_determinant(fmax(x, 0) * I) + sum(inverse(fmax(x, 0) * I))",
        "sum(eigenvalues_sym(sqrt(x) * I)) + sum(singular_values(sqrt(x) * I)) + sum(matrix_exp(sqrt(x) * I))",
        "sum((sqrt(x) * I) * (x * I)) + sum(cumulative_sum(sqrt(x) * v)) + sort_asc(sqrt(x) * v)[1]",
        "multi_normal_lpdf(v | x * v, x * I) + hmm_marginal(log(x) * I, I, softmax(sqrt(x) * v))",
    ],
)
def test_a_branch_not_taken_spoils_nothing(posterity, expression, n):
    model = f"""transformed data {{ matrix[{n}, {n}] I = identity_matrix({n}); vector[{n}] v = I[:, 1]; }}
        parameters {{ real x; }} model {{ target += x; if (x > 0) target += {expression}; }}"""
    off, on = posterity.logp(model, None, [[-2], [2]])
    assert (off["lp"], *off["grad"]) == (-2, 1)
    assert np.isfinite([on["lp"], *on["grad"]]).all() and on["lp"] != 2
