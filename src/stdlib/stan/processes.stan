// Gaussian processes, hidden Markov models and dynamic linear models.

// Between each column of a and each column of b, along one coordinate.
matrix squared_gaps(matrix a, matrix b, int d) {
  return square(rep_matrix(row(a, d)', cols(b)) - rep_matrix(row(b, d), cols(a)));
}
matrix squared_gaps(matrix a, matrix b) {
  require_number(a);
  require_number(b);
  matrix[cols(a), cols(b)] total = rep_matrix(0, cols(a), cols(b));
  for (d in 1:rows(a)) total += squared_gaps(a, b, d);
  return total;
}
// Distances are taken before they are scaled, so that those of data are data.
matrix scaled_squares(matrix a, matrix b, real length_scale) {
  require_positive(length_scale);
  return squared_gaps(a, b) * inv_square(length_scale);
}
matrix scaled_squares(matrix a, matrix b, array[] real length_scale) {
  require(size(length_scale) == rows(a), "the points have ", rows(a), " coordinates, but there are ",
          size(length_scale), " length scales");
  matrix[cols(a), cols(b)] total = rep_matrix(0, cols(a), cols(b));
  for (d in 1:rows(a)) total += scaled_squares(to_matrix(row(a, d)), to_matrix(row(b, d)), length_scale[d]);
  return total;
}
matrix scaled_lengths(matrix a, matrix b, real length_scale) {
  require_positive(length_scale);
  return length_from_square(squared_gaps(a, b)) * inv(length_scale);
}
matrix scaled_lengths(matrix a, matrix b, array[] real length_scale) {
  return length_from_square(scaled_squares(a, b, length_scale));
}
real variance_from(real sigma) {
  require_positive(sigma);
  return square(sigma);
}

// src/stdlib/containers/kernels.c calls these. The length scale is one number, or one for each coordinate.
matrix exp_quad_covariance(matrix a, matrix b, real sigma, array[] real length_scale) {
  return variance_from(sigma) * exp(-0.5 * scaled_squares(a, b, length_scale));
}
matrix exponential_covariance(matrix a, matrix b, real sigma, array[] real length_scale) {
  return variance_from(sigma) * exp(-scaled_lengths(a, b, length_scale));
}
matrix matern32_covariance(matrix a, matrix b, real sigma, array[] real length_scale) {
  matrix[cols(a), cols(b)] r = sqrt(3) * scaled_lengths(a, b, length_scale);
  return variance_from(sigma) * (1 + r) .* exp(-r);
}
matrix matern52_covariance(matrix a, matrix b, real sigma, array[] real length_scale) {
  matrix[cols(a), cols(b)] r = sqrt(5) * scaled_lengths(a, b, length_scale);
  return variance_from(sigma) * (1 + r + square(r) / 3) .* exp(-r);
}
matrix periodic_covariance(matrix a, matrix b, real sigma, real length_scale, real period) {
  require_positive(length_scale);
  require_positive(period);
  return variance_from(sigma) * exp(-2 * inv_square(length_scale) * square(sin(pi() * scaled_lengths(a, b, period))));
}
matrix dot_prod_covariance(matrix a, matrix b, real sigma) {
  require_nonnegative(sigma);
  require_finite(a);
  require_finite(b);
  return square(sigma) + a' * b;
}

// Each step's log likelihoods are taken relative to their largest, so that they do not underflow.
row_vector hmm_shift(matrix log_omega) { return fmax(detach(rows_max(log_omega')), -1e300)'; }
matrix hmm_likelihoods(matrix log_omega, matrix Gamma, vector rho) {
  require_square(Gamma);
  require_same_size(rows(log_omega), rows(Gamma));
  require_same_size(rows(log_omega), rows(rho));
  simplex_check(rho);
  row_stochastic_matrix_check(Gamma);
  return exp(log_omega - rep_matrix(hmm_shift(log_omega), rows(rho)));
}
real hmm_marginal(matrix log_omega, matrix Gamma, vector rho) {
  return sum(log(hmm_filter(hmm_likelihoods(log_omega, Gamma, rho), Gamma, rho).2) + hmm_shift(log_omega)');
}
matrix hmm_hidden_state_prob(matrix log_omega, matrix Gamma, vector rho) {
  matrix[rows(log_omega), cols(log_omega)] omega = hmm_likelihoods(log_omega, Gamma, rho);
  return cols(omega) == 0 ? omega : omega .* hmm_slopes(omega, Gamma, rho);
}
// Filters forwards and samples backwards.
array[] int hmm_latent_rng(matrix log_omega, matrix Gamma, vector rho) {
  int N = cols(log_omega);
  matrix[rows(log_omega), N] filtered = hmm_filter(hmm_likelihoods(log_omega, Gamma, rho), Gamma, rho).1;
  array[N] int states;
  for (back in 1:N) {
    int t = N + 1 - back;
    states[t] = draw_weighted(t == N ? col(filtered, t) : col(filtered, t) .* Gamma[:, states[t + 1]]);
  }
  return states;
}

// The Kalman filter: y[, t] ~ normal(F' theta[t], V) and theta[t] ~ normal(G theta[t - 1], W), from normal(m0, C0).
real gaussian_dlm_obs_lpdf(matrix y, matrix F, matrix G, matrix V, matrix W, vector m0, matrix C0) {
  int n = rows(G);
  int r = rows(y);
  require_square(G);
  require_same_size(n, rows(F));
  require_same_size(r, cols(F));
  require_same_size(r, rows(V));
  require_same_size(n, rows(W));
  require_same_size(n, rows(m0));
  require_finite(y);
  require_symmetric(V);
  require_symmetric(W);
  require_nonnegative(diagonal(V));
  require_nonnegative(diagonal(W));
  cov_matrix_check(C0);
  require_same_size(n, rows(C0));
  vector[n] m = m0;
  matrix[n, n] C = C0;
  real total = 0;
  for (t in 1:cols(y)) {
    vector[n] ahead = G * m;
    matrix[n, n] R = symmetrize_from_lower_tri(G * C * G' + W);
    matrix[r, n] FR = F' * R;
    matrix[r, r] L = cholesky_decompose(symmetrize_from_lower_tri(FR * F + V));
    matrix[r, n] gain = mdivide_left_tri_low(L, FR);
    vector[r] z = mdivide_left_tri_low(L, col(y, t) - F' * ahead);
    total += -0.5 * dot_self(z) - log_diagonal(L);
    m = ahead + gain' * z;
    C = R - crossprod(gain);
  }
  return total - 0.5 * log(2 * pi()) * num_elements(y);
}
real gaussian_dlm_obs_lpdf(matrix y, matrix F, matrix G, vector V, matrix W, vector m0, matrix C0) {
  return gaussian_dlm_obs_lpdf(y | F, G, diag_matrix(V), W, m0, C0);
}
