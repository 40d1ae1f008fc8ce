// Covariance and correlation matrices and their Cholesky factors, with the transforms of Stan 2.39.

// The places in an M by N matrix of its elements at least `gap` below the diagonal, row after row.
array[] int triangle_by_rows(int M, int N, int gap) {
  array[M * N] int places;
  int used = 0;
  for (i in 1:M)
    for (j in 1:min(i - gap, N)) {
      used += 1;
      places[used] = (j - 1) * M + i;
    }
  return head(places, used);
}
array[] int triangle_by_columns(int K) { return sort_asc(triangle_by_rows(K, K, 1)); }

matrix placed(vector values, array[] int places, int M, int N) {
  require(rows(values) == size(places), "the vector has ", rows(values), " elements, but must have ", size(places));
  return to_matrix(sum_by(values, places, M * N), M, N);
}

void require_tall(int M, int N) {
  require(M >= N, "a Cholesky factor has ", M, " rows and ", N, " columns, but must not have more columns than rows");
}
void require_zero_above(real x) { require(x == 0, "an element above the diagonal is ", x, ", but must be 0"); }
void require_positive_diagonal(real x) {
  require(x > 0, "an element of the diagonal is ", x, ", but must be positive");
}
void require_unit_diagonal(real x) { require(is_near(x, 1), "an element of the diagonal is ", x, ", but must be 1"); }
void require_unit_row(real x) { require(is_near(x, 1), "the squares of a row sum to ", x, ", but must sum to 1"); }

int cholesky_factor_cov_free_size(int M, int N) {
  require_tall(M, N);
  return (N * (N + 1)) %/% 2 + (M - N) * N;
}
matrix cholesky_factor_cov_transform(vector y, int M, int N) { return cholesky_factor_cov_jacobian(y, M, N); }
matrix cholesky_factor_cov_jacobian(vector y, int M, int N) {
  require_tall(M, N);
  matrix[M, N] raw = placed(y, triangle_by_rows(M, N, 0), M, N);
  return with_diagonal(raw, lower_bound_jacobian(diagonal(raw), 0));
}
matrix cholesky_factor_cov_constrain(vector y, int M, int N) {
  return without_jacobian("cholesky_factor_cov_jacobian", y, M, N);
}
vector cholesky_factor_cov_unconstrain(matrix L) {
  cholesky_factor_cov_check(L);
  return to_vector(with_diagonal(L, log(diagonal(L))))[triangle_by_rows(rows(L), cols(L), 0)];
}
void cholesky_factor_cov_check(matrix L) {
  require_tall(rows(L), cols(L));
  require_zero_above(above_diagonal(L));
  require_positive_diagonal(diagonal(L));
}

int cov_matrix_free_size(int K, int columns) { return (K * (K + 1)) %/% 2; }
matrix cov_matrix_transform(vector y, int K, int columns) { return cov_matrix_jacobian(y, K); }
matrix cov_matrix_jacobian(vector y, int K) {
  matrix[K, K] L = cholesky_factor_cov_jacobian(y, K, K);
  jacobian += K * log(2) + dot_product(reverse(linspaced_vector(K, 1, K)), y[cumulative_sum(count_to(K))]);
  return tcrossprod(L);
}
matrix cov_matrix_constrain(vector y, int K) { return without_jacobian("cov_matrix_jacobian", y, K); }
vector cov_matrix_unconstrain(matrix S) { return cholesky_factor_cov_unconstrain(cholesky_decompose(S)); }
void cov_matrix_check(matrix S) { matrix[rows(S), cols(S)] L = cholesky_decompose(S); }

// log(1 - tanh(y)^2), which stays exact after tanh(y) has rounded to 1.
real log_sech_squared(real y) { return 2 * (log(2) + y - log1p_exp(2 * y)); }

// The sums of what lies before each element in its row.
matrix sums_before(matrix x) {
  return append_row(rep_row_vector(0, rows(x)), cumulative_sum(block(x, 1, 1, rows(x), cols(x) - 1)'))';
}

// Each row breaks a stick of length 1 by its partial correlations, tanh(y) (Lewandowski, Kurowicka and Joe 2009).
matrix from_partials(vector y, array[] int places, int K) {
  matrix[K, K] partials = placed(tanh(y), places, K, K);
  if (K == 0) return partials;
  matrix[K, K] lengths = exp(0.5 * sums_before(placed(log_sech_squared(y), places, K, K)));
  return lower_triangle(with_diagonal(partials, rep_vector(1, K)) .* lengths);
}
// What is left of a row is summed from its end, so that nothing cancels.
vector to_partials(matrix L, array[] int places) {
  int K = rows(L);
  array[K] int backwards = reverse(count_to(K));
  matrix[K, K] left = cumulative_sum(square(L')[backwards])[backwards]';
  return atanh(to_vector(L)[places] ./ sqrt(to_vector(left)[places]));
}

int cholesky_factor_corr_free_size(int K, int columns) { return (K * (K - 1)) %/% 2; }
matrix cholesky_factor_corr_transform(vector y, int K, int columns) { return cholesky_factor_corr_jacobian(y, K); }
matrix cholesky_factor_corr_jacobian(vector y, int K) {
  array[(K * (K - 1)) %/% 2] int places = triangle_by_rows(K, K, 1);
  matrix[K, K] L = from_partials(y, places, K);
  vector[rows(y)] depth = to_vector(row_numbers(K, K))[places] - to_vector(column_numbers(K, K))[places];
  jacobian += dot_product(0.5 * (depth + 1), log_sech_squared(y));
  return L;
}
matrix cholesky_factor_corr_constrain(vector y, int K) {
  return without_jacobian("cholesky_factor_corr_jacobian", y, K);
}
vector cholesky_factor_corr_unconstrain(matrix L) {
  cholesky_factor_corr_check(L);
  return to_partials(L, triangle_by_rows(rows(L), rows(L), 1));
}
void cholesky_factor_corr_check(matrix L) {
  require_square(L);
  cholesky_factor_cov_check(L);
  require_unit_row(rows_dot_self(L));
}

int corr_matrix_free_size(int K, int columns) { return (K * (K - 1)) %/% 2; }
matrix corr_matrix_transform(vector y, int K, int columns) { return corr_matrix_jacobian(y, K); }
matrix corr_matrix_jacobian(vector y, int K) {
  array[(K * (K - 1)) %/% 2] int places = triangle_by_columns(K);
  matrix[K, K] L = from_partials(y, places, K);
  jacobian += dot_product(0.5 * (K + 1 - to_vector(column_numbers(K, K))[places]), log_sech_squared(y));
  return correlations_from(L);
}
matrix correlations_from(matrix L) { return with_diagonal(tcrossprod(L), rep_vector(1, rows(L))); }
matrix corr_matrix_constrain(vector y, int K) { return without_jacobian("corr_matrix_jacobian", y, K); }
vector corr_matrix_unconstrain(matrix S) {
  corr_matrix_check(S);
  return to_partials(cholesky_decompose(S), triangle_by_columns(rows(S)));
}
void corr_matrix_check(matrix S) {
  require_unit_diagonal(diagonal(S));
  cov_matrix_check(S);
}
