// Distributions over correlation and covariance matrices.

// Lewandowski, Kurowicka and Joe (2009).
real lkj_constant(int K, real eta) {
  require_positive(eta);
  vector[max(K - 1, 0)] halves = 0.5 * to_vector(count_to(max(K - 1, 0)));
  return sum(log_rising_factorial(eta + 0.5 * (K - 1) - halves, halves) - halves * log(pi()));
}
real lkj_corr_cholesky_lpdf(matrix L, real eta) {
  int K = rows(checked_factor(L));
  if (K == 0) return lkj_constant(K, eta);
  vector[K - 1] logs = log(tail(diagonal(L), K - 1));
  return lkj_constant(K, eta) + dot_product(K - 3 + 2 * eta - to_vector(count_to(K - 1)), logs);
}
real lkj_corr_lpdf(matrix S, real eta) {
  require_unit_diagonal(diagonal(S));
  return lkj_constant(rows(S), eta) + (eta - 1) * log_determinant_spd(S);
}
real lkj_cov_lpdf(matrix S, vector mu, vector sigma, real eta) {
  vector[min(rows(S), cols(S))] scales = sqrt(diagonal(S));
  return lognormal_lpdf(scales | mu, sigma) + lkj_corr_lpdf(quad_form_diag(S, inv(scales)) | eta);
}
// A partial correlation is 2 b - 1 for b ~ beta(a, a), so its atanh is half the log ratio of two gamma draws.
matrix lkj_corr_cholesky_rng(int K, real eta) {
  require_positive(eta);
  array[(K * (K - 1)) %/% 2] int places = triangle_by_columns(at_least_one(K));
  vector[size(places)] a = eta + 0.5 * (K - 1 - to_vector(column_numbers(K, K))[places]);
  return from_partials(0.5 * (draw_log_gamma(a) - draw_log_gamma(a)), places, K);
}
matrix lkj_corr_rng(int K, real eta) { return correlations_from(lkj_corr_cholesky_rng(K, eta)); }

void require_freedom(real nu, int K) {
  require_finite(nu);
  require(nu > K - 1, "the degrees of freedom are ", nu, ", but must be more than ", K - 1);
}
// With the factors of the variate and the scale as A and B, or as B and A, this is the Wishart or the inverse Wishart
// density with respect to the measure that both leave unchanged.
real log_wishart_kernel(matrix A, real nu, matrix B) {
  int K = rows(A);
  require_same_size(K, rows(B));
  require_freedom(nu, K);
  return nu * (log_diagonal(A) - log_diagonal(B) - 0.5 * K * log(2)) - 0.5 * dot_self(mdivide_left_tri_low(B, A))
         - lmgamma(K, 0.5 * nu);
}
// That measure, as a density of the matrix L L' and as one of its factor.
real log_matrix_measure(matrix L) { return -(rows(L) + 1) * log_diagonal(L); }
real log_factor_measure(matrix L) {
  return rows(L) * log(2) - dot_product(to_vector(count_to(rows(L))), log(diagonal(L)));
}
// Bartlett's factor of a Wishart matrix with the identity as its scale.
matrix draw_bartlett(real nu, int K) {
  require_freedom(nu, K);
  vector[K] squares = to_vector(chi_square_rng(nu + 1 - to_vector(count_to(K))));
  return with_diagonal(lower_triangle(standard_normals(K, K)), sqrt(squares));
}

real wishart_lpdf(matrix W, real nu, matrix Sigma) {
  matrix[rows(W), cols(W)] L = cholesky_decompose(W);
  return log_wishart_kernel(L, nu, cholesky_decompose(Sigma)) + log_matrix_measure(L);
}
real wishart_cholesky_lpdf(matrix L_W, real nu, matrix L_S) {
  return log_wishart_kernel(checked_factor(L_W), nu, checked_factor(L_S)) + log_factor_measure(L_W);
}
matrix wishart_cholesky_rng(real nu, matrix L_S) {
  return lower_triangle(checked_factor(L_S) * draw_bartlett(nu, rows(L_S)));
}
matrix wishart_rng(real nu, matrix Sigma) { return tcrossprod(wishart_cholesky_rng(nu, cholesky_decompose(Sigma))); }

real inv_wishart_lpdf(matrix W, real nu, matrix Sigma) {
  matrix[rows(W), cols(W)] L = cholesky_decompose(W);
  return log_wishart_kernel(cholesky_decompose(Sigma), nu, L) + log_matrix_measure(L);
}
real inv_wishart_cholesky_lpdf(matrix L_W, real nu, matrix L_S) {
  return log_wishart_kernel(checked_factor(L_S), nu, checked_factor(L_W)) + log_factor_measure(L_W);
}
// Mirrored in its other diagonal, Bartlett's factor B makes B' B Wishart, so that the inverse has the factor B^-1.
matrix inv_wishart_cholesky_rng(real nu, matrix L_S) {
  int K = rows(checked_factor(L_S));
  matrix[K, K] mirrored = to_matrix(reverse(to_vector(draw_bartlett(nu, K))), K, K)';
  return lower_triangle(mdivide_right_tri_low(L_S, mirrored));
}
matrix inv_wishart_rng(real nu, matrix Sigma) {
  return tcrossprod(inv_wishart_cholesky_rng(nu, cholesky_decompose(Sigma)));
}
