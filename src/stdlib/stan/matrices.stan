// Matrix functions that are formulas over products, factors and solves.

void require_square(matrix A) {
  require(rows(A) == cols(A), "the matrix must be square, but it is matrix[", rows(A), ", ", cols(A), "]");
}

// A tall matrix is added up by columns, so that its rows can stay in one kernel.
vector rows_sum(matrix A) {
  if (rows(A) < 1000 || cols(A) < 1 || cols(A) > 32) return sum_by(A, row_numbers(rows(A), cols(A)), rows(A));
  vector[rows(A)] total = col(A, 1);
  for (k in 2:cols(A)) total += col(A, k);
  return total;
}
row_vector columns_sum(matrix A) { return sum_by(A, column_numbers(rows(A), cols(A)), cols(A))'; }

vector rows_dot_product(matrix A, matrix B) { return rows_sum(A .* B); }
row_vector columns_dot_product(matrix A, matrix B) { return columns_sum(A .* B); }
vector rows_dot_self(matrix A) { return rows_sum(square(A)); }
row_vector columns_dot_self(matrix A) { return columns_sum(square(A)); }
vector rows_dot_product(vector a, vector b) { return a .* b; }
vector rows_dot_product(row_vector a, row_vector b) { return rep_vector(dot_product(a, b), 1); }
row_vector columns_dot_product(vector a, vector b) { return rep_row_vector(dot_product(a, b), 1); }
row_vector columns_dot_product(row_vector a, row_vector b) { return a .* b; }
vector rows_dot_self(vector a) { return square(a); }
vector rows_dot_self(row_vector a) { return rep_vector(dot_self(a), 1); }
row_vector columns_dot_self(vector a) { return rep_row_vector(dot_self(a), 1); }
row_vector columns_dot_self(row_vector a) { return square(a); }

matrix diag_pre_multiply(vector v, matrix A) {
  require_same_size(rows(v), rows(A));
  return rep_matrix(v, cols(A)) .* A;
}
matrix diag_post_multiply(matrix A, vector v) {
  require_same_size(cols(A), rows(v));
  return A .* rep_matrix(v', rows(A));
}
matrix add_diag(matrix A, real d) { return add_diag(A, rep_vector(d, min(rows(A), cols(A)))); }
matrix add_diag(matrix A, vector d) {
  require_same_size(min(rows(A), cols(A)), rows(d));
  return A + diag_matrix(d, rows(A), cols(A));
}
matrix multiply_lower_tri_self_transpose(matrix L) { return tcrossprod(lower_triangle(L)); }

real trace(matrix A) { return sum(diagonal(A)); }
real trace_dot(matrix A, matrix B) { return sum(A .* B'); }
real quad_form(matrix A, vector b) { return b' * (A * b); }
matrix quad_form(matrix A, matrix B) { return B' * (A * B); }
real quad_form_sym(matrix A, vector b) {
  require_symmetric(A);
  return quad_form(A, b);
}
matrix quad_form_sym(matrix A, matrix B) {
  require_symmetric(A);
  return symmetrize_from_lower_tri(quad_form(A, B));
}
// Multiplying the scales first keeps a symmetric matrix exactly so.
matrix quad_form_diag(matrix A, vector v) {
  require_square(A);
  require_same_size(rows(A), rows(v));
  return A .* (rep_matrix(v, rows(v)) .* rep_matrix(v', rows(v)));
}
real trace_quad_form(matrix A, vector b) { return quad_form(A, b); }
real trace_quad_form(matrix A, matrix B) { return sum(B .* (A * B)); }
real trace_gen_quad_form(matrix D, matrix A, matrix B) { return trace_dot(D, quad_form(A, B)); }

// (L L')^-1 B
matrix solve_factored(matrix L, matrix B) { return mdivide_left_tri_low_transposed(L, mdivide_left_tri_low(L, B)); }
matrix mdivide_left_spd(matrix A, matrix B) { return solve_factored(cholesky_decompose(A), B); }
vector mdivide_left_spd(matrix A, vector b) { return to_vector(mdivide_left_spd(A, to_matrix(b))); }
matrix mdivide_right_spd(matrix B, matrix A) { return mdivide_left_spd(A, B')'; }
row_vector mdivide_right_spd(row_vector b, matrix A) { return mdivide_left_spd(A, b')'; }
matrix mdivide_right(matrix B, matrix A) { return mdivide_left(A', B')'; }
row_vector mdivide_right(row_vector b, matrix A) { return mdivide_left(A', b')'; }
matrix mdivide_right_tri_low(matrix B, matrix L) { return mdivide_left_tri_low_transposed(L, B')'; }
row_vector mdivide_right_tri_low(row_vector b, matrix L) { return mdivide_left_tri_low_transposed(L, b')'; }

matrix inverse(matrix A) { return mdivide_left(A, identity_matrix(rows(A))); }
matrix inverse_from_factor(matrix L) { return crossprod(mdivide_left_tri_low(L, identity_matrix(rows(L)))); }
matrix inverse_spd(matrix A) { return inverse_from_factor(cholesky_decompose(A)); }
matrix chol2inv(matrix L) {
  require_zero_above(above_diagonal(L));
  return inverse_from_factor(L);
}
real log_diagonal(matrix L) { return sum(log(diagonal(L))); }
real log_determinant_spd(matrix A) { return 2 * log_diagonal(cholesky_decompose(A)); }

// The value comes from the singular values. The terms in D, which is zero, carry the derivative of Golub and Pereyra
// (1973), which unlike that of the singular vectors exists where singular values are equal.
matrix generalized_inverse(matrix A) {
  int M = rows(A);
  int N = cols(A);
  if (M == 0 || N == 0) return A';
  matrix[M, N] F = detach(A);
  vector[min(M, N)] s = singular_values(F);
  matrix[N, M] P = diag_post_multiply(svd_V(F), inverse_above(s, max(M, N) * machine_precision() * s[1])) * svd_U(F)';
  if (is_data(A)) return P;
  matrix[M, N] D = A - F;
  matrix[N, M] left = tcrossprod(P) * D';
  matrix[N, M] right = (D' * P') * P;
  return P - (P * D) * P + left - (left * F) * P + right - (P * F) * right;
}
real inverse_above(real x, real least) { return x > least ? 1 / x : 0.0; }

matrix matrix_power(matrix A, int n) {
  require_square(A);
  require(n >= 0, "the exponent is ", n, ", but must not be negative");
  require_finite(A);
  if (n <= 1) return n == 1 ? A : identity_matrix(rows(A));
  return n % 2 == 1 ? A * matrix_power(A * A, n %/% 2) : matrix_power(A * A, n %/% 2);
}
matrix matrix_exp_multiply(matrix A, matrix B) { return matrix_exp(A) * B; }
matrix scale_matrix_exp_multiply(real t, matrix A, matrix B) { return matrix_exp(t * A) * B; }

matrix eigenvectors_sym(matrix A) { return eigendecompose_sym(A).1; }
vector eigenvalues_sym(matrix A) { return eigendecompose_sym(A).2; }
matrix svd_U(matrix A) { return svd(A).1; }
vector singular_values(matrix A) { return svd(A).2; }
matrix svd_V(matrix A) { return svd(A).3; }

// Householder's reflections from column k on, as reflect_data makes them. Q's extra columns depend on how they were
// made, so the steps themselves are traced.
tuple(matrix, matrix) reflect_traced(matrix R, int q_columns, int k) {
  int M = rows(R);
  int K = min(M, cols(R));
  if (k > min(K, M - 1))
    return (diag_matrix(rep_vector(1, q_columns), M, q_columns), lower_triangle(block(R, 1, 1, K, cols(R))')');
  vector[M - k] below = sub_col(R, k + 1, k, M - k);
  real length = length_from_square(square(R[k, k]) + dot_self(below));
  real pivot = R[k, k] + sign_of(R[k, k]) * length;
  vector[M] v = append_row(append_row(rep_vector(0, k - 1), pivot), below);
  vector[M] w = v * inverse_above(length * abs(pivot), 0);
  tuple(matrix[M, q_columns], matrix[K, cols(R)]) rest = reflect_traced(R - w * (v' * R), q_columns, k + 1);
  return (rest.1 - w * (v' * rest.1), rest.2);
}
real sign_of(real x) { return x < 0 ? -1.0 : 1.0; }
// The diagonal of R is not negative, as in Stan.
tuple(matrix, matrix) signed_qr(matrix A, int q_columns) {
  int K = min(rows(A), cols(A));
  tuple(matrix[rows(A), q_columns], matrix[K, cols(A)]) raw
      = is_data(A) ? reflect_data(A, q_columns) : reflect_traced(A, q_columns, 1);
  vector[K] signs = sign_of(diagonal(raw.2));
  return (diag_post_multiply(raw.1, head(append_row(signs, rep_vector(1, rows(A) - K)), q_columns)),
          diag_pre_multiply(signs, raw.2));
}
tuple(matrix, matrix) qr_thin(matrix A) { return signed_qr(A, min(rows(A), cols(A))); }
matrix qr_thin_Q(matrix A) { return qr_thin(A).1; }
matrix qr_thin_R(matrix A) { return signed_qr(A, 0).2; }
matrix qr_Q(matrix A) { return signed_qr(A, rows(A)).1; }
matrix qr_R(matrix A) { return append_row(qr_thin_R(A), rep_matrix(0, max(rows(A) - cols(A), 0), cols(A))); }
tuple(matrix, matrix) qr(matrix A) { return (qr_Q(A), qr_R(A)); }
