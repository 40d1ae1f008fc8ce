// Multivariate normal and Student t distributions. Many vectors are the columns of one matrix, and share one factor.

void require_location(matrix y, matrix mu) {
  require(rows(y) == rows(mu), "the variate has ", rows(y), " elements, but the location has ", rows(mu));
  require_number(y);
  require_finite(mu);
}
// y - mu, where a lone vector serves for all.
matrix deviations(matrix y, matrix mu) {
  require_location(y, mu);
  return y - mu;
}
matrix deviations(vector y, vector mu) { return deviations(to_columns(y), to_columns(mu)); }
matrix deviations(array[] vector y, vector mu) { return deviations(to_columns(y), rep_matrix(mu, size(y))); }
matrix deviations(vector y, array[] vector mu) { return deviations(rep_matrix(y, size(mu)), to_columns(mu)); }
matrix deviations(array[] vector y, array[] vector mu) {
  require(size(y) == size(mu), "there are ", size(y), " variates, but ", size(mu), " locations");
  return deviations(to_columns(y), to_columns(mu));
}
// These two give a matrix with the same D D' and fewer columns: data shrink to a triangle, and their mean.
int can_shrink(matrix D) { return is_data(D) && cols(D) > rows(D) + 1 && sum(abs(D)) < positive_infinity(); }
matrix shrunk(matrix D) { return can_shrink(D) ? qr_thin_R(D')' : D; }
matrix sufficient_deviations(array[] vector y, vector mu) {
  if (is_data(mu) || !can_shrink(to_columns(y))) return deviations(y, mu);
  vector[rows(y)] centre = rows_sum(to_columns(y)) / size(y);
  return append_col(shrunk(deviations(y, centre)), sqrt(size(y)) * deviations(centre, mu));
}

void require_order(matrix D, matrix S) {
  require_square(S);
  require(rows(D) == rows(S), "the vectors have ", rows(D), " elements, but the matrix has ", rows(S), " rows");
}
matrix checked_factor(matrix L) {
  require_square(L);
  cholesky_factor_cov_check(L);
  return L;
}

// The log density of N vectors whose deviations are D, given a factor of the covariance or of the precision.
real log_normal_vectors(matrix D, int N, matrix L) {
  require_order(D, L);
  return -0.5 * dot_self(mdivide_left_tri_low(L, shrunk(D))) - N * (log_diagonal(L) + 0.5 * rows(L) * log(2 * pi()));
}
real log_precise_vectors(matrix D, int N, matrix L) {
  require_order(D, L);
  return -0.5 * dot_self(L' * shrunk(D)) + N * (log_diagonal(L) - 0.5 * rows(L) * log(2 * pi()));
}
row_vector log_student_vectors(matrix D, real nu, matrix L) {
  require_order(D, L);
  require_positive(nu);
  real half = 0.5 * rows(L);
  return log_rising_factorial(0.5 * nu, half) - half * log(nu * pi()) - log_diagonal(L)
         - (0.5 * nu + half) * log1p(columns_dot_self(mdivide_left_tri_low(L, D)) / nu);
}

matrix standard_normals(int M, int N) { return to_matrix(normal_rng(rep_vector(0, M * N), 1), M, N); }
// Each column of mu, plus noise that is stretched by that element of `scales`.
matrix draw_around(matrix mu, matrix L, vector scales) {
  require_order(mu, L);
  require_finite(mu);
  return mu + diag_post_multiply(L * standard_normals(rows(mu), cols(mu)), scales);
}
array[] vector draw_normal_vectors(array[] vector mu, matrix L) {
  return from_columns(draw_around(to_columns(mu), L, rep_vector(1, size(mu))));
}
array[] vector draw_student_vectors(real nu, array[] vector mu, matrix L) {
  return from_columns(draw_around(to_columns(mu), L, sqrt(nu ./ to_vector(chi_square_rng(rep_vector(nu, size(mu)))))));
}

real multi_normal_lpdf(vector y, vector mu, matrix Sigma) {
  return log_normal_vectors(deviations(y, mu), 1, cholesky_decompose(Sigma));
}
real multi_normal_lpdf(array[] vector y, vector mu, matrix Sigma) {
  return log_normal_vectors(sufficient_deviations(y, mu), size(y), cholesky_decompose(Sigma));
}
real multi_normal_lpdf(vector y, array[] vector mu, matrix Sigma) {
  return log_normal_vectors(deviations(y, mu), size(mu), cholesky_decompose(Sigma));
}
real multi_normal_lpdf(array[] vector y, array[] vector mu, matrix Sigma) {
  return log_normal_vectors(deviations(y, mu), size(y), cholesky_decompose(Sigma));
}
vector multi_normal_rng(vector mu, matrix Sigma) { return multi_normal_rng({mu}, Sigma)[1]; }
array[] vector multi_normal_rng(array[] vector mu, matrix Sigma) {
  return draw_normal_vectors(mu, cholesky_decompose(Sigma));
}

real multi_normal_cholesky_lpdf(vector y, vector mu, matrix L) {
  return log_normal_vectors(deviations(y, mu), 1, checked_factor(L));
}
real multi_normal_cholesky_lpdf(array[] vector y, vector mu, matrix L) {
  return log_normal_vectors(sufficient_deviations(y, mu), size(y), checked_factor(L));
}
real multi_normal_cholesky_lpdf(vector y, array[] vector mu, matrix L) {
  return log_normal_vectors(deviations(y, mu), size(mu), checked_factor(L));
}
real multi_normal_cholesky_lpdf(array[] vector y, array[] vector mu, matrix L) {
  return log_normal_vectors(deviations(y, mu), size(y), checked_factor(L));
}
vector multi_normal_cholesky_rng(vector mu, matrix L) { return multi_normal_cholesky_rng({mu}, L)[1]; }
array[] vector multi_normal_cholesky_rng(array[] vector mu, matrix L) {
  return draw_normal_vectors(mu, checked_factor(L));
}

real multi_normal_prec_lpdf(vector y, vector mu, matrix Omega) {
  return log_precise_vectors(deviations(y, mu), 1, cholesky_decompose(Omega));
}
real multi_normal_prec_lpdf(array[] vector y, vector mu, matrix Omega) {
  return log_precise_vectors(sufficient_deviations(y, mu), size(y), cholesky_decompose(Omega));
}
real multi_normal_prec_lpdf(vector y, array[] vector mu, matrix Omega) {
  return log_precise_vectors(deviations(y, mu), size(mu), cholesky_decompose(Omega));
}
real multi_normal_prec_lpdf(array[] vector y, array[] vector mu, matrix Omega) {
  return log_precise_vectors(deviations(y, mu), size(y), cholesky_decompose(Omega));
}

row_vector multi_student_t_lpdf(vector y, real nu, vector mu, matrix Sigma) {
  return log_student_vectors(deviations(y, mu), nu, cholesky_decompose(Sigma));
}
row_vector multi_student_t_lpdf(array[] vector y, real nu, vector mu, matrix Sigma) {
  return log_student_vectors(deviations(y, mu), nu, cholesky_decompose(Sigma));
}
row_vector multi_student_t_lpdf(vector y, real nu, array[] vector mu, matrix Sigma) {
  return log_student_vectors(deviations(y, mu), nu, cholesky_decompose(Sigma));
}
row_vector multi_student_t_lpdf(array[] vector y, real nu, array[] vector mu, matrix Sigma) {
  return log_student_vectors(deviations(y, mu), nu, cholesky_decompose(Sigma));
}
vector multi_student_t_rng(real nu, vector mu, matrix Sigma) {
  return multi_student_t_rng(nu, {mu}, Sigma)[1];
}
array[] vector multi_student_t_rng(real nu, array[] vector mu, matrix Sigma) {
  return draw_student_vectors(nu, mu, cholesky_decompose(Sigma));
}

row_vector multi_student_t_cholesky_lpdf(vector y, real nu, vector mu, matrix L) {
  return log_student_vectors(deviations(y, mu), nu, checked_factor(L));
}
row_vector multi_student_t_cholesky_lpdf(array[] vector y, real nu, vector mu, matrix L) {
  return log_student_vectors(deviations(y, mu), nu, checked_factor(L));
}
row_vector multi_student_t_cholesky_lpdf(vector y, real nu, array[] vector mu, matrix L) {
  return log_student_vectors(deviations(y, mu), nu, checked_factor(L));
}
row_vector multi_student_t_cholesky_lpdf(array[] vector y, real nu, array[] vector mu, matrix L) {
  return log_student_vectors(deviations(y, mu), nu, checked_factor(L));
}
vector multi_student_t_cholesky_rng(real nu, vector mu, matrix L) {
  return multi_student_t_cholesky_rng(nu, {mu}, L)[1];
}
array[] vector multi_student_t_cholesky_rng(real nu, array[] vector mu, matrix L) {
  return draw_student_vectors(nu, mu, checked_factor(L));
}

// Row i of y is normal with the covariance Sigma / w[i].
real log_weighted_rows(matrix y, matrix L, vector w) {
  require_positive(w);
  require_finite(y);
  return log_normal_vectors(diag_pre_multiply(sqrt(w), y)', rows(y), L) + 0.5 * cols(y) * sum(log(w));
}
real multi_gp_lpdf(matrix y, matrix Sigma, vector w) { return log_weighted_rows(y, cholesky_decompose(Sigma), w); }
real multi_gp_cholesky_lpdf(matrix y, matrix L, vector w) { return log_weighted_rows(y, checked_factor(L), w); }
