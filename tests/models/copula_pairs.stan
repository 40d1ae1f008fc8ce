// Gaussian and Clayton copulas over unlike margins.
functions {
  real gaussian_copula_lpdf(matrix U, matrix L) {
    matrix[rows(U), cols(U)] Z = inv_Phi(U);
    return -cols(U) * sum(log(diagonal(L))) - 0.5 * (sum(columns_dot_self(mdivide_left_tri_low(L, Z))) - sum(Z .* Z));
  }
  real clayton(real u, real v, real a) { return log1p(a) - (1 + a) * log(u * v) - (2 + 1 / a) * log(u ^ -a + v ^ -a - 1); }
}
data { int N; vector[N] x, y, t; }
parameters { real mu; real<lower=1> s; real<lower=0> shape, a; cholesky_factor_corr[3] L; }
model {
  matrix[3, N] U;
  for (n in 1:N) U[:, n] = [normal_cdf(x[n] | mu, s), logistic_cdf(y[n] | mu, s), weibull_cdf(t[n] | shape, 1 + s)]';
  U ~ gaussian_copula(L);
  for (n in 1:N) target += clayton(U[1, n], U[3, n], a);
}
generated quantities { corr_matrix[3] R = multiply_lower_tri_self_transpose(L); }
