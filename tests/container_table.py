"""Expressions of the container library in Stan, each beside its value in NumPy or SciPy.

With n > m: A and B are n x m, G and H n x n, S and T positive definite, L and K their Cholesky factors, R a correlation
matrix with the factor C, P a transition matrix; u, v and the positive s, t have n elements, b has m; p is a
simplex, c is ordered, r is a row vector; xs and ys are arrays of m vectors, ps of simplexes, cs of n ordered vectors;
x and z are positive reals; k holds n counts, y n categories up to m + 1, and h n zeros and ones.
"""

import mpmath
import numpy as np
from scipy import linalg, sparse, special, stats

ARRANGING = """
A' | A.T
r' | r
rows(A) + 10 * cols(A) + 100 * size(A) + 1000 * size(xs) + 0.5 * num_elements(xs) | n + 1010 * m + 100.5 * n * m
dims(xs) | [m, n, 1]
to_vector(A) | A.T.ravel()
to_row_vector(A) | A.T.ravel()
to_array_1d(A) | A.T.ravel()
to_array_2d(A) | A
to_matrix(to_array_2d(A)) | A
to_matrix({r, u'}) | np.array([r, u])
to_matrix(r) | r[None]
to_matrix(A, m, n) | A.reshape((m, n), order="F")
to_matrix(to_array_1d(A), m, n, 0) | A.T.reshape(m, n)
to_vector(k) / 2 | k / 2
rep_vector(x, n) | np.full(n, x)
rep_row_vector(x, n) | np.full(n, x)
rep_matrix(x, n, m) | np.full((n, m), x)
rep_matrix(u, m) | np.tile(u, (m, 1)).T
rep_matrix(r, m) | np.tile(r, (m, 1))
rep_array(u, m) | np.tile(u, (m, 1))
rep_array(x, m, n) | np.full((m, n), x)
rep_array(A, 2, 3)[2, 1] | A
append_row(A, B) | np.vstack([A, B])
append_row(b', A) | np.vstack([b, A])
append_row(r, u') | np.vstack([r, u])
append_row(x, append_row(u, v)) | np.r_[x, u, v]
append_col(A, u) | np.c_[A, u]
append_col(u, v) | np.c_[u, v]
append_col(r, 2) | np.r_[r, 2]
append_array(xs, ys) | np.vstack([xs, ys])
append_array(k, y) | np.r_[k, y]
head(u, m) | u[:m]
tail(xs, m - 1) | xs[1:]
segment(r, 2, m) | r[1 : m + 1]
reverse(u) | u[::-1]
reverse(xs) | xs[::-1]
block(G, 2, 1, m, m - 1) | G[1 : m + 1, : m - 1]
sub_col(G, 2, 3, m) | G[1 : m + 1, 2]
sub_row(G, 3, 2, m) | G[2, 1 : m + 1]
col(A, 2) | A[:, 1]
row(A, 2) | A[1]
diagonal(A') | np.diag(A)
diag_matrix(u) | np.diag(u)
add_diag(A, b) | A + np.eye(n, m) * b
add_diag(G, z) | G + z * np.eye(n)
symmetrize_from_lower_tri(G) | np.tril(G) + np.tril(G, -1).T
identity_matrix(n) | np.eye(n)
append_row(zeros_vector(n), ones_vector(m)) | np.r_[np.zeros(n), np.ones(m)]
append_col(zeros_row_vector(n), ones_row_vector(m)) | np.r_[np.zeros(n), np.ones(m)]
append_array(zeros_array(n), ones_array(m)) | np.r_[np.zeros(n), np.ones(m)]
append_array(zeros_int_array(n), ones_int_array(m)) | np.r_[np.zeros(n), np.ones(m)]
uniform_simplex(n) | np.full(n, 1 / n)
one_hot_vector(n, 2) + one_hot_row_vector(n, 3)' + to_vector(one_hot_array(n, 1)) | np.arange(n) < 3
one_hot_int_array(n, 2) | np.arange(n) == 1
linspaced_vector(n, -1, 2.5) | np.linspace(-1, 2.5, n)
linspaced_row_vector(1, -1, 2.5) | [2.5]
linspaced_array(n, 2, 2) | np.full(n, 2)
linspaced_int_array(4, 1, 8) | [1, 3, 5, 7]
linspaced_int_array(5, 2, 3) | [2, 2, 2, 3, 3]
"""

REDUCING = """
sum(A) | A.sum()
sum(k) | k.sum()
prod(s) | s.prod()
mean(A) | A.mean()
variance(u) | u.var(ddof=1)
sd(A) | A.std(ddof=1)
min(A) | A.min()
max(u) | u.max()
max(k) %/% 2 + min(n, m) | k.max() // 2 + m
norm1(u) | abs(u).sum()
norm2(r) | linalg.norm(r)
distance(u, r) | linalg.norm(u - r)
squared_distance(r, v) | ((r - v) ** 2).sum()
distance(u, u) | 0
log_sum_exp(u) | special.logsumexp(u)
log_sum_exp(800 * A) | special.logsumexp(800 * A)
log_sum_exp({x, z}) | np.logaddexp(x, z)
log_sum_exp(u, v) | np.logaddexp(u, v)
log_sum_exp(x, log_sum_exp(u + negative_infinity())) | x
softmax(u) | special.softmax(u)
softmax(append_row(u, negative_infinity())) | np.r_[special.softmax(u), 0]
log_softmax(u) | special.log_softmax(u)
log_mix(p, v) | special.logsumexp(v, b=p)
log_mix(p, ys) | special.logsumexp(ys, b=p, axis=1).sum()
hypergeometric_pFq([x, 0.5], {z, 2, 3}, -4 * x) | float(mpmath.hyper([x, 0.5], [z, 2, 3], -4 * x))
hypergeometric_pFq([-3, x, z], [2], z) | float(mpmath.hyper([-3, x, z], [2], z))
hypergeometric_3F2([x, 1, 2], [z, 3], 0.9 * inv_logit(x)) | float(mpmath.hyp3f2(x, 1, 2, z, 3, 0.9 * special.expit(x)))
cumulative_sum(r) | r.cumsum()
cumulative_sum(k) | k.cumsum()
sort_asc(u) | np.sort(u)
sort_desc(r) | np.sort(r)[::-1]
sort_indices_asc(k) | np.argsort(k, kind="stable") + 1
v[sort_indices_desc(u)] | v[np.argsort(-u)]
rank(u, 2) | (u < u[1]).sum()
rows_dot_product(A, B) | (A * B).sum(1)
columns_dot_product(A, B) | (A * B).sum(0)
rows_dot_self(A) | (A * A).sum(1)
columns_dot_self(A) | (A * A).sum(0)
rows_dot_product(u, v) + rows_dot_self(u) | u * v + u * u
columns_dot_product(u, v) + columns_dot_self(u) | [u @ v + u @ u]
rows_dot_product(r, v') + rows_dot_self(r) | [r @ v + r @ r]
columns_dot_product(r, v') + columns_dot_self(r) | r * v + r * r
"""

ALGEBRA = """
x * A * z | x * A * z
A * b | A @ b
r * B | r @ B
r * v | r @ v
u * b' | np.outer(u, b)
G * B | G @ B
G * B[:, 1:2] | G @ B[:, :2]
G[1:2] * B | G[:2] @ B
dot_product(to_array_1d(u), to_array_1d(v)) | u @ v
dot_self(r) | r @ r
crossprod(A) | A.T @ A
tcrossprod(A) | A @ A.T
multiply_lower_tri_self_transpose(A) | np.tril(A) @ np.tril(A).T
diag_pre_multiply(r, B) | r[:, None] * B
diag_post_multiply(A, b) | A * b
trace(G) | np.trace(G)
trace_dot(A, B') | np.trace(A @ B.T)
quad_form(G, v) | v @ G @ v
quad_form(G, B) | B.T @ G @ B
quad_form_sym(S, v) | v @ S @ v
quad_form_sym(S, B) | B.T @ S @ B
quad_form_diag(G, v) | G * np.outer(v, v)
trace_quad_form(G, B) | np.trace(B.T @ G @ B)
trace_gen_quad_form(H[1:m, 1:m], G, B) | np.trace(H[:m, :m] @ B.T @ G @ B)
cholesky_decompose(S) | np.linalg.cholesky(S)
G \\ v | linalg.solve(G, v)
mdivide_left(G, B) | linalg.solve(G, B)
v' / G | linalg.solve(G.T, v)
B' / G | linalg.solve(G.T, B).T
mdivide_left_tri_low(S, v) | linalg.solve(np.tril(S), v)
mdivide_left_tri_low(S, B) | linalg.solve(np.tril(S), B)
mdivide_right_tri_low(v', S) | linalg.solve(np.tril(S).T, v)
mdivide_right_tri_low(B', S) | linalg.solve(np.tril(S).T, B).T
mdivide_left_spd(S, v) | linalg.solve(S, v)
mdivide_left_spd(S, B) | linalg.solve(S, B)
mdivide_right_spd(v', S) | linalg.solve(S, v)
mdivide_right_spd(B', S) | linalg.solve(S, B).T
inverse(G) | linalg.inv(G)
inverse_spd(S) | linalg.inv(S)
chol2inv(L) | linalg.inv(L @ L.T)
generalized_inverse(A) | linalg.pinv(A)
generalized_inverse(A') | linalg.pinv(A.T)
generalized_inverse(u * v') | linalg.pinv(np.outer(u, v))
generalized_inverse(x * identity_matrix(n)) | np.eye(n) / x
determinant(G) | linalg.det(G)
log_determinant(G) | np.linalg.slogdet(G)[1]
log_determinant_spd(S) | np.linalg.slogdet(S)[1]
matrix_power(G, 5) + matrix_power(G, 0) | np.linalg.matrix_power(G, 5) + np.eye(n)
matrix_exp(G) | linalg.expm(G)
matrix_exp(0.01 * G) | linalg.expm(0.01 * G)
matrix_exp(4 * (G - G')) | linalg.expm(4 * (G - G.T))
matrix_exp_multiply(0.2 * G, B) | linalg.expm(0.2 * G) @ B
scale_matrix_exp_multiply(z, G, B) | linalg.expm(z * G) @ B
eigenvalues_sym(S) | linalg.eigvalsh(S)
eigenvalues_sym(x * identity_matrix(n)) | np.full(n, x)
abs(eigenvectors_sym(S)) | abs(linalg.eigh(S)[1])
singular_values(A) | linalg.svdvals(A)
abs(svd_U(A)) | abs(linalg.svd(A, False)[0])
abs(svd_V(A')) | abs(linalg.svd(A, False)[0])
diag_post_multiply(svd(G).1, svd(G).2) * svd(G).3' | G
qr_thin_Q(A) | signed_qr(A)[0][:, :m]
qr_thin_R(A) | signed_qr(A)[1][:m]
qr(A).1 | signed_qr(A)[0]
qr(A).2 | signed_qr(A)[1]
qr_thin(A').2 | signed_qr(A.T)[1]
qr_Q(G) | signed_qr(G)[0]
csr_extract_w(L) | sparse.csr_array(L).data
csr_extract_v(pattern) | sparse.csr_array(pattern).indices + 1
csr_extract(pattern).3 | sparse.csr_array(pattern).indptr + 1
csr_matrix_times_vector(n, m, x * values, columns, starts, b) | x * pattern @ b
csr_to_dense_matrix(n, m, x * values, columns, starts) | x * pattern
"""

PROCESSES = """
gp_exp_quad_cov(to_array_1d(u), x, z) | x**2 * np.exp(-0.5 * gaps(u, u, z) ** 2)
gp_exp_quad_cov(to_array_1d(u), to_array_1d(b), x, z) | x**2 * np.exp(-0.5 * gaps(u, b, z) ** 2)
gp_exp_quad_cov(xs, ys, x, to_array_1d(t)) | x**2 * np.exp(-0.5 * gaps(xs, ys, t) ** 2)
gp_exponential_cov(xs, x, z) | x**2 * np.exp(-gaps(xs, xs, z))
gp_exponential_cov(xs, x, to_array_1d(t)) | x**2 * np.exp(-gaps(xs, xs, t))
gp_matern32_cov(to_array_1d(u), x, z) | x**2 * matern(1.5, gaps(u, u, z))
gp_matern32_cov(xs, ys, x, to_array_1d(t)) | x**2 * matern(1.5, gaps(xs, ys, t))
gp_matern52_cov(xs, x, to_array_1d(t)) | x**2 * matern(2.5, gaps(xs, xs, t))
gp_periodic_cov(to_array_1d(u), x, z, 1 + z) | x**2 * np.exp(-2 * (np.sin(np.pi * gaps(u, u, 1 + z)) / z) ** 2)
gp_dot_prod_cov(xs, ys, x) | x**2 + xs @ ys.T
hmm_marginal(B, P, p) | hidden_markov(B, P, p)[0]
hmm_marginal(B - 900, P, p) | hidden_markov(B, P, p)[0] - 900 * m
gaussian_dlm_obs_lpdf(H[1:m, 1:3] | A, G / 3, t[1:m], S, u, T) | linear_model(H[:m, :3], A, G / 3, t[:m], S, u, T)
"""

DENSITIES = """
categorical_lpmf(2 | p) | np.log(p[1])
categorical_lpmf(y | p) | np.log(p[y - 1]).sum()
categorical_lpmf(y | append_row(p, 0)) | np.log(p[y - 1]).sum()
categorical_logit_lpmf(2 | u) | special.log_softmax(u)[1]
categorical_logit_lpmf(y | u) | special.log_softmax(u)[y - 1].sum()
multinomial_lpmf(k | p) | stats.multinomial.logpmf(k, k.sum(), p)
multinomial_logit_lpmf(k | u) | stats.multinomial.logpmf(k, k.sum(), special.softmax(u))
dirichlet_lpdf(p | t) | stats.dirichlet.logpdf(p, t)
dirichlet_lpdf(ps | t') | stats.dirichlet.logpdf(ps.T, t).sum()
dirichlet_lpdf(ps | exp(ys)) | sum(map(stats.dirichlet.logpdf, ps, np.exp(ys)))
dirichlet_lpdf(p | exp(ys)) | sum(stats.dirichlet.logpdf(p, alpha) for alpha in np.exp(ys))
dirichlet_multinomial_lpmf(k | s) | stats.dirichlet_multinomial.logpmf(k, s, k.sum())
ordered_logistic_lpmf(1 | x, c) | ordinal(stats.logistic, 1, x, c)
ordered_logistic_lpmf(2 | x, c) | ordinal(stats.logistic, 2, x, c)
ordered_logistic_lpmf(m + 1 | x, c) | ordinal(stats.logistic, m + 1, x, c)
ordered_logistic_lpmf(y | u, c) | ordinal(stats.logistic, y, u, c)
ordered_logistic_lpmf(y | u, cs) | ordinal(stats.logistic, y, u, cs)
ordered_probit_lpmf(2 | x, c) | ordinal(stats.norm, 2, x, c)
ordered_probit_lpmf(y | u, c) | ordinal(stats.norm, y, u, c)
ordered_probit_lpmf(y | x, cs) | ordinal(stats.norm, y, x, cs)
ordered_probit_lpmf(2 | x + 50, 3 * c) | special.logsumexp(stats.norm.logcdf(3 * c[:2] - x - 50), b=[-1, 1])
ordered_probit_lpmf(m + 1 | x - 50, c) | stats.norm.logsf(c[-1] - x + 50)
normal_id_glm_lpdf(u | A, x, b, z) | stats.norm.logpdf(u, A @ b + x, z).sum()
normal_id_glm_lpdf(x | A, v, b, t) | stats.norm.logpdf(x, A @ b + v, t).sum()
normal_id_glm_lpdf(u | r, x, v, z) | stats.norm.logpdf(u, r @ v + x, z).sum()
bernoulli_logit_glm_lpmf(h | A, x, b) | stats.bernoulli.logpmf(h, special.expit(A @ b + x)).sum()
bernoulli_logit_glm_lpmf(h | r, u, v) | stats.bernoulli.logpmf(h, special.expit(r @ v + u)).sum()
binomial_logit_glm_lpmf(k | 20, A, x, b) | stats.binom.logpmf(k, 20, special.expit(A @ b + x)).sum()
poisson_log_glm_lpmf(k | A, x, b) | stats.poisson.logpmf(k, np.exp(A @ b + x)).sum()
neg_binomial_2_log_glm_lpmf(k | A, x, b, z) | stats.nbinom.logpmf(k, z, z / (z + np.exp(A @ b + x))).sum()
ordered_logistic_glm_lpmf(y | A, b, c) | ordinal(stats.logistic, y, A @ b, c)
ordered_logistic_glm_lpmf(2 | A, b, c) | ordinal(stats.logistic, 2, A @ b, c)
ordered_logistic_glm_lpmf(y | r, v, c) | ordinal(stats.logistic, y, r @ v, c)
categorical_logit_glm_lpmf(y | A, v, B') | special.log_softmax(A @ B.T + v, 1)[range(n), y - 1].sum()
categorical_logit_glm_lpmf(2 | G, b[1:2], B[:, 1:2]) | special.log_softmax(G @ B[:, :2] + b[:2], 1)[:, 1].sum()
categorical_logit_glm_lpmf(y | r, v, H) | special.log_softmax(r @ H + v)[y - 1].sum()
multi_normal_lpdf(r | v, T) | normal(r - v, T)
multi_normal_lpdf(xs | v, T) | normal(xs - v, T)
multi_normal_lpdf(append_array(xs, reverse(xs)) | v, T) | 2 * normal(xs - v, T)
multi_normal_lpdf(rep_array(r, 30) | v, T) | 30 * normal(r - v, T)
multi_normal_lpdf(u | ys, S) | normal(u - ys, S)
multi_normal_lpdf(xs | ys, S) | normal(xs - ys, S)
multi_normal_cholesky_lpdf(u | v, K) | normal(u - v, K @ K.T)
multi_normal_cholesky_lpdf(xs | ys, L) | normal(xs - ys, L @ L.T)
multi_normal_prec_lpdf(xs | v, T) | normal(xs - v, linalg.inv(T))
multi_student_t_lpdf(u | z, v, S) | stats.multivariate_t.logpdf(u, v, S, z)
multi_student_t_cholesky_lpdf(xs | z, v, K) | stats.multivariate_t.logpdf(xs, v, K @ K.T, z).sum()
multi_gp_lpdf(B' | S, t[1:m]) | sum(normal(row, S / w) for row, w in zip(B.T, t))
multi_gp_cholesky_lpdf(B' | L, t[1:m]) | sum(normal(row, L @ L.T / w) for row, w in zip(B.T, t))
lkj_corr_lpdf(R | z) | lkj(R, z)
lkj_corr_lpdf(R | 1) | lkj(R, 1)
lkj_corr_cholesky_lpdf(C | z) | lkj(C @ C.T, z) + np.log(np.diag(C)) @ np.arange(n)[::-1]
lkj_cov_lpdf(quad_form_diag(R, s) | v, t, z) | lkj(R, z) + stats.lognorm.logpdf(s, t, 0, np.exp(v)).sum()
wishart_lpdf(S | n + z, T) | stats.wishart.logpdf(S, n + z, T)
inv_wishart_lpdf(S | n + z, T) | stats.invwishart.logpdf(S, n + z, T)
wishart_cholesky_lpdf(L | n + z, K) | stats.wishart.logpdf(L @ L.T, n + z, K @ K.T) + factor_jacobian(L)
inv_wishart_cholesky_lpdf(L | n + z, K) | stats.invwishart.logpdf(L @ L.T, n + z, K @ K.T) + factor_jacobian(L)
"""

# Stan takes only data in these.
ON_DATA = """
quantile(u, 0.3) | np.quantile(u, 0.3)
quantile(r, {0, 0.5, 0.77, 1}) | np.quantile(r, [0, 0.5, 0.77, 1])
hmm_hidden_state_prob(B, P, p) | hidden_markov(B, P, p)[1]
"""


def entries(*tables):
    return [line.rsplit(" | ", 1) for table in tables for line in table.strip().splitlines()]


def signed_qr(a):
    q, r = linalg.qr(a)
    signs = np.ones(len(q))
    signs[: min(a.shape)] = np.sign(np.diag(r))
    return q * signs, r * signs[:, None]


def gaps(a, b, scale):
    a, b = (points.reshape(len(points), -1) / scale for points in (a, b))
    return linalg.norm(a[:, None] - b, axis=2)


def matern(nu, distance):
    scaled = np.sqrt(2 * nu) * np.maximum(distance, 1e-30)
    return 2 ** (1 - nu) / special.gamma(nu) * scaled**nu * special.kv(nu, scaled)


def hidden_markov(log_omega, moves, first):
    omega = np.exp(log_omega.T)
    forward, backward = [first * omega[0]], [np.ones(len(first))]
    for later, earlier in zip(omega[1:], omega[:0:-1], strict=True):
        forward.append(forward[-1] @ moves * later)
        backward.append(moves @ (earlier * backward[-1]))
    total = forward[-1].sum()
    return np.log(total), (np.array(forward) * backward[::-1]).T / total


def normal(deviations, covariance):
    return np.sum(stats.multivariate_normal.logpdf(deviations, cov=covariance))


def linear_model(y, f, g, v, w, m0, c0):
    """All observations as one normal vector: each is linear in the first state and the steps' noise."""
    steps = y.shape[1]
    loading = np.block(
        [
            [f.T @ np.linalg.matrix_power(g, abs(t - s)) * (s <= t) for s in range(steps + 1)]
            for t in range(1, steps + 1)
        ]
    )
    covariance = loading @ linalg.block_diag(c0, *[w] * steps) @ loading.T + np.diag(np.tile(v, steps))
    return normal(y.T.ravel() - loading[:, : len(m0)] @ m0, covariance)


def ordinal(noise, y, eta, cuts):
    y = np.atleast_1d(y)
    padded = np.pad(np.broadcast_to(cuts, (len(y), cuts.shape[-1])), [(0, 0), (1, 1)], constant_values=np.inf)
    padded[:, 0] *= -1
    low, high = (padded[range(len(y)), y - shift] - eta for shift in (1, 0))
    return np.log(np.where(low > 0, noise.sf(low) - noise.sf(high), noise.cdf(high) - noise.cdf(low))).sum()


def lkj(correlations, eta):
    """With the constant in the form of Lewandowski, Kurowicka and Joe's equation 16."""
    j = np.arange(1, len(correlations))
    shape = eta + (j - 1) / 2
    constant = j @ ((2 * eta - 2 + j) * np.log(2) + special.betaln(shape, shape))
    return (eta - 1) * np.linalg.slogdet(correlations)[1] - constant


def factor_jacobian(factor):
    return len(factor) * np.log(2) + np.log(np.diag(factor)) @ np.arange(len(factor), 0, -1)


REFERENCES = {
    "mpmath": mpmath,
    "np": np,
    "linalg": linalg,
    "sparse": sparse,
    "special": special,
    "stats": stats,
    **{
        function.__name__: function
        for function in (signed_qr, gaps, matern, hidden_markov, normal, linear_model, ordinal, lkj, factor_jacobian)
    },
}
