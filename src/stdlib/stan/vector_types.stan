// Constrained vectors, and matrices of them, with the transforms of Stan 2.39.

// Stan's tolerance for sums, lengths and diagonals.
int is_near(real x, real wanted) { return abs(x - wanted) <= 1e-8; }

int at_least_one(int size) {
  require(size >= 1, "a size is ", size, ", but must be at least 1");
  return size;
}

void require_increasing(real before, real after) {
  require(before < after, "the elements must increase, but ", after, " comes after ", before);
}
vector differences(vector x) { return tail(x, rows(x) - 1) - head(x, rows(x) - 1); }

int ordered_free_size(int K) { return K; }
vector ordered_transform(vector y, int K) { return ordered_jacobian(y); }
vector ordered_jacobian(vector y) {
  if (rows(y) == 0) return y;
  return cumulative_sum(append_row(y[1], lower_bound_jacobian(tail(y, rows(y) - 1), 0)));
}
vector ordered_constrain(vector y) { return without_jacobian("ordered_jacobian", y); }
vector ordered_unconstrain(vector x) {
  ordered_check(x);
  return rows(x) == 0 ? x : append_row(x[1], log(differences(x)));
}
void ordered_check(vector x) {
  if (rows(x) > 1) require_increasing(head(x, rows(x) - 1), tail(x, rows(x) - 1));
}

int positive_ordered_free_size(int K) { return K; }
vector positive_ordered_transform(vector y, int K) { return positive_ordered_jacobian(y); }
vector positive_ordered_jacobian(vector y) { return cumulative_sum(lower_bound_jacobian(y, 0)); }
vector positive_ordered_constrain(vector y) { return without_jacobian("positive_ordered_jacobian", y); }
vector positive_ordered_unconstrain(vector x) {
  positive_ordered_check(x);
  return log(differences(append_row(0, x)));
}
void positive_ordered_check(vector x) {
  if (rows(x) > 0) require(x[1] >= 0, "the first element is ", x[1], ", but must not be negative");
  ordered_check(x);
}

int unit_vector_free_size(int K) { return at_least_one(K); }
vector unit_vector_transform(vector y, int K) { return unit_vector_jacobian(y); }
vector unit_vector_jacobian(vector y) {
  real squared_length = dot_self(y);
  require_positive(squared_length);
  jacobian += -0.5 * squared_length;
  return y / sqrt(squared_length);
}
vector unit_vector_constrain(vector y) { return without_jacobian("unit_vector_jacobian", y); }
vector unit_vector_unconstrain(vector x) {
  unit_vector_check(x);
  return x;
}
void unit_vector_check(vector x) {
  require(is_near(dot_self(x), 1), "the squares of the elements sum to ", dot_self(x), ", but must sum to 1");
}

// Helmert's orthonormal basis of the vectors that sum to zero, applied to each column; and its transpose.
matrix from_helmert(matrix y) {
  int N = rows(y);
  int M = cols(y);
  vector[N] n = linspaced_vector(N, 1, N);
  array[N] int backwards = reverse(count_to(N));
  matrix[N, M] w = diag_pre_multiply(inv_sqrt(n .* (n + 1)), y);
  row_vector[M] zeros = rep_row_vector(0, M);
  return append_row(cumulative_sum(w[backwards])[backwards], zeros) - append_row(zeros, diag_pre_multiply(n, w));
}
matrix to_helmert(matrix z) {
  int N = at_least_one(rows(z)) - 1;
  vector[N] n = linspaced_vector(N, 1, N);
  matrix[N, cols(z)] before = cumulative_sum(block(z, 1, 1, N, cols(z)));
  return diag_pre_multiply(inv_sqrt(n .* (n + 1)), before - diag_pre_multiply(n, block(z, 2, 1, N, cols(z))));
}

int sum_to_zero_vector_free_size(int K) { return at_least_one(K) - 1; }
vector sum_to_zero_vector_transform(vector y, int K) { return sum_to_zero_constrain(y); }
vector sum_to_zero_constrain(vector y) { return to_vector(from_helmert(to_matrix(y))); }
vector sum_to_zero_jacobian(vector y) { return sum_to_zero_constrain(y); }
vector sum_to_zero_unconstrain(vector x) { return sum_to_zero_vector_unconstrain(x); }
vector sum_to_zero_vector_unconstrain(vector x) {
  sum_to_zero_vector_check(x);
  return to_vector(to_helmert(to_matrix(x)));
}
void sum_to_zero_vector_check(vector x) {
  require(is_near(sum(x), 0), "the elements sum to ", sum(x), ", but must sum to 0");
}

int sum_to_zero_matrix_free_size(int N, int M) { return (at_least_one(N) - 1) * (at_least_one(M) - 1); }
matrix sum_to_zero_matrix_transform(vector y, int N, int M) {
  return sum_to_zero_constrain(to_matrix(y, N - 1, M - 1));
}
// In a matrix, Stan moves the first row and the first column of Helmert's basis to the end.
array[] int rotation(int n, int by) { return append_array(tail(count_to(n), n - by), count_to(by)); }
matrix sum_to_zero_constrain(matrix y) {
  return from_helmert(from_helmert(y)')'[rotation(rows(y) + 1, 1), rotation(cols(y) + 1, 1)];
}
matrix sum_to_zero_jacobian(matrix y) { return sum_to_zero_constrain(y); }
matrix sum_to_zero_unconstrain(matrix x) {
  sum_to_zero_matrix_check(x);
  require(num_elements(x) > 0, "the matrix has no elements");
  return to_helmert(to_helmert(x[rotation(rows(x), rows(x) - 1), rotation(cols(x), cols(x) - 1)])')';
}
vector sum_to_zero_matrix_unconstrain(matrix x) { return to_vector(sum_to_zero_unconstrain(x)); }
void sum_to_zero_matrix_check(matrix x) {
  require_row_sum(rows_sum(x), 0);
  require_column_sum(columns_sum(x), 0);
}
void require_row_sum(real total, real wanted) {
  require(is_near(total, wanted), "a row sums to ", total, ", but must sum to ", wanted);
}
void require_column_sum(real total, real wanted) {
  require(is_near(total, wanted), "a column sums to ", total, ", but must sum to ", wanted);
}

int simplex_free_size(int K) { return at_least_one(K) - 1; }
vector simplex_transform(vector y, int K) { return simplex_jacobian(y); }
array[] vector simplex_transform(array[] vector y, int K) {
  return from_columns(stochastic_column_jacobian(to_columns(y)));
}
vector simplex_jacobian(vector y) { return to_vector(stochastic_column_jacobian(to_matrix(y))); }
vector simplex_constrain(vector y) { return without_jacobian("simplex_jacobian", y); }
vector simplex_unconstrain(vector x) {
  simplex_check(x);
  return to_vector(to_helmert(to_matrix(log(x))));
}
void simplex_check(vector x) {
  real total = sum(x);
  require(is_near(total, 1), "the probabilities sum to ", total, ", but must sum to 1");
  require_chance(x);
}
void require_chance(real p) { require(p >= 0, "a probability is ", p, ", but must not be negative"); }

int column_stochastic_matrix_free_size(int N, int M) { return (at_least_one(N) - 1) * M; }
matrix column_stochastic_matrix_transform(vector y, int N, int M) {
  return stochastic_column_jacobian(to_matrix(y, N - 1, M));
}
// The logs of a simplex sum to -K times the log of its normaliser, since z sums to zero.
matrix stochastic_column_jacobian(matrix y) {
  int K = rows(y) + 1;
  matrix[K, cols(y)] z = from_helmert(y);
  vector[cols(y)] log_total = rows_log_sum_exp(z');
  jacobian += 0.5 * log(K) * cols(y) - K * sum(log_total);
  return exp(z - rep_matrix(log_total', K));
}
matrix stochastic_column_constrain(matrix y) { return without_jacobian("stochastic_column_jacobian", y); }
matrix stochastic_column_unconstrain(matrix x) {
  column_stochastic_matrix_check(x);
  return to_helmert(log(x));
}
vector column_stochastic_matrix_unconstrain(matrix x) { return to_vector(stochastic_column_unconstrain(x)); }
void column_stochastic_matrix_check(matrix x) {
  require_column_sum(columns_sum(x), 1);
  require_chance(x);
}

int row_stochastic_matrix_free_size(int N, int M) { return N * (at_least_one(M) - 1); }
matrix row_stochastic_matrix_transform(vector y, int N, int M) {
  return stochastic_row_jacobian(to_matrix(y, N, M - 1));
}
matrix stochastic_row_jacobian(matrix y) { return stochastic_column_jacobian(y')'; }
matrix stochastic_row_constrain(matrix y) { return without_jacobian("stochastic_row_jacobian", y); }
matrix stochastic_row_unconstrain(matrix x) {
  row_stochastic_matrix_check(x);
  return to_helmert(log(x'))';
}
vector row_stochastic_matrix_unconstrain(matrix x) { return to_vector(stochastic_row_unconstrain(x)); }
void row_stochastic_matrix_check(matrix x) {
  require_row_sum(rows_sum(x), 1);
  require_chance(x);
}
