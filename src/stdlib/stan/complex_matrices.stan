// Functions of complex vectors and matrices.

complex complex_prod(complex_vector z) {
  complex product = 1;
  for (factor in z) product *= factor;
  return product;
}
complex complex_prod(complex_matrix A) { return prod(to_vector(A)); }
complex complex_trace(complex_matrix A) { return sum(diagonal(A)); }

// As in Stan, dot_product conjugates its first argument, the _dot_self functions sum squared moduli, and the products
// by rows and columns conjugate nothing.
complex complex_dot_product(complex_vector a, complex_vector b) { return conj(a)' * b; }
complex complex_dot_self(complex_vector a) { return dot_self(get_real(a)) + dot_self(get_imag(a)); }
complex_vector complex_rows_dot_product(complex_matrix A, complex_matrix B) { return (A .* B) * ones_vector(cols(A)); }
complex_vector complex_rows_dot_product(complex_vector a, complex_vector b) { return a .* b; }
complex_vector complex_rows_dot_product(complex_row_vector a, complex_row_vector b) { return rep_vector(a * b', 1); }
complex_row_vector complex_columns_dot_product(complex_matrix A, complex_matrix B) { return rows_dot_product(A', B'); }
complex_row_vector complex_columns_dot_product(complex_vector a, complex_vector b) { return rep_vector(a' * b, 1); }
complex_row_vector complex_columns_dot_product(complex_row_vector a, complex_row_vector b) { return a .* b; }
complex_vector complex_rows_dot_self(complex_matrix A) { return rows_dot_self(side_by_side(A)); }
complex_vector complex_rows_dot_self(complex_vector a) { return rows_dot_self(to_matrix(a)); }
complex_vector complex_rows_dot_self(complex_row_vector a) { return rows_dot_self(to_matrix(a)); }
complex_row_vector complex_columns_dot_self(complex_matrix A) { return rows_dot_self(A'); }
complex_row_vector complex_columns_dot_self(complex_vector a) { return rows_dot_self(a'); }
complex_row_vector complex_columns_dot_self(complex_row_vector a) { return rows_dot_self(a'); }
matrix side_by_side(complex_matrix A) { return append_col(get_real(A), get_imag(A)); }

complex_matrix complex_diag_pre_multiply(complex_vector v, complex_matrix A) {
  require_same_size(rows(v), rows(A));
  return rep_matrix(v, cols(A)) .* A;
}
complex_matrix complex_diag_post_multiply(complex_matrix A, complex_vector v) { return diag_pre_multiply(v, A')'; }
complex_matrix complex_add_diag(complex_matrix A, complex d) {
  return to_complex(add_diag(get_real(A), get_real(d)), add_diag(get_imag(A), get_imag(d)));
}
complex_matrix complex_add_diag(complex_matrix A, complex_vector d) {
  return to_complex(add_diag(get_real(A), get_real(d)), add_diag(get_imag(A), get_imag(d)));
}

// A real system of twice the order.
complex_matrix complex_mdivide_right(complex_matrix B, complex_matrix A) {
  int N = rows(A);
  require(cols(A) == N, "the matrix must be square, but it has ", N, " rows and ", cols(A), " columns");
  require_same_size(cols(B), N);
  matrix[rows(B), 2 * N] X = side_by_side(B) / append_row(side_by_side(A), append_col(-get_imag(A), get_real(A)));
  return to_complex(X[ : , 1 : N], X[ : , N + 1 : 2 * N]);
}
complex_row_vector complex_mdivide_right(complex_row_vector b, complex_matrix A) { return row(to_matrix(b) / A, 1); }

complex_vector fft(complex_vector z) { return complex_fourier(z, -1); }
complex_vector inv_fft(complex_vector z) { return complex_fourier(z, 1) / rows(z); }
complex_matrix fft2(complex_matrix Z) { return complex_fourier(complex_fourier(Z, -1)', -1)'; }
complex_matrix inv_fft2(complex_matrix Z) { return complex_fourier(complex_fourier(Z, 1)', 1)' / num_elements(Z); }

// The decompositions come without derivatives. Each is then moved, to first order, by A - detach(A), which is zero but
// has the derivatives of A.

complex_matrix hermitian(complex_matrix A) { return conj(A)'; }
// Element (i, j) is 1 / (values[j] - values[i]), or 0 where they are equal.
complex_matrix inverse_gaps(complex_vector values) {
  int N = rows(values);
  complex_matrix[N, N] gaps = rep_matrix(values', N) - rep_matrix(values, N);
  matrix[N, N] tied = step(-abs(gaps));
  return (1 - tied) ./ (gaps + tied);
}
// For each column, the factor that gives it length 1 and makes its first element of any size real and positive.
complex_vector standard_scales(complex_matrix V) {
  int N = rows(V);
  matrix[N, cols(V)] sizable = step(abs(V) - 1e-8);
  matrix[N, cols(V)] is_first = sizable .* step(1.5 - lower_triangle(rep_matrix(1, N, N)) * sizable);
  complex_vector[cols(V)] firsts = (ones_row_vector(N) * (is_first .* V))';
  return conj(firsts) ./ (abs(firsts) .* sqrt(get_real(columns_dot_self(V)))');
}
// M is the change in the matrix, in the basis of its eigenvectors V.
tuple(complex_matrix, complex_vector) moved_eigen(complex_matrix V, complex_vector values, complex_matrix M) {
  complex_matrix[rows(V), cols(V)] W = V + V * (inverse_gaps(values) .* M);
  return (diag_post_multiply(W, standard_scales(W)), values + diagonal(M));
}

tuple(complex_matrix, complex_vector) eigendecompose(complex_matrix A) {
  int N = rows(A);
  tuple(complex_matrix[N, N], complex_vector[N], complex_matrix[N, N]) raw = complex_raw_eigen(A);
  return moved_eigen(raw.1, raw.2, is_data(A) ? A - A : (((A - detach(A)) * raw.1)' / raw.1')');
}
complex_matrix eigenvectors(complex_matrix A) { return eigendecompose(A).1; }
complex_vector eigenvalues(complex_matrix A) { return eigendecompose(A).2; }

tuple(complex_matrix, complex_vector) complex_eigendecompose_sym(complex_matrix A) {
  int N = rows(A);
  tuple(complex_matrix[N, N], complex_vector[N], complex_matrix[N, N]) raw = complex_raw_hermitian(A);
  require(step(1e-8 - abs(A - hermitian(A))), "the matrix must equal its conjugate transpose");
  return moved_eigen(raw.1, raw.2, hermitian(raw.1) * (A - detach(A)) * raw.1);
}
complex_matrix complex_eigenvectors_sym(complex_matrix A) { return eigendecompose_sym(A).1; }
complex_vector complex_eigenvalues_sym(complex_matrix A) { return eigendecompose_sym(A).2; }

tuple(complex_matrix, vector, complex_matrix) complex_svd(complex_matrix A) {
  int K = min(rows(A), cols(A));
  tuple(complex_matrix[rows(A), K], complex_vector[K], complex_matrix[K, cols(A)]) raw = complex_raw_svd(A);
  complex_matrix[rows(A), K] U = raw.1;
  complex_matrix[cols(A), K] V = hermitian(raw.3);
  complex_matrix[rows(A), cols(A)] D = A - detach(A);
  complex_matrix[K, K] P = hermitian(U) * D * V;
  complex_matrix[K, K] F = inverse_gaps(raw.2 .* raw.2);
  vector[K] s = get_real(raw.2);
  vector[K] inverses = inverse_above(s, 0);
  complex_matrix[K, K] right = diag_post_multiply(P, s);
  complex_matrix[K, K] left = diag_pre_multiply(s, P);
  complex_matrix[rows(A), K] moved_U
      = U + U * add_diag(F .* (right + hermitian(right)), to_complex(0, get_imag(diagonal(P)) .* inverses))
        + diag_post_multiply(D * V - U * P, inverses);
  V += V * (F .* (left + hermitian(left))) + diag_post_multiply(hermitian(D) * U - V * hermitian(P), inverses);
  complex_vector[K] scales = standard_scales(moved_U);
  return (diag_post_multiply(moved_U, scales), s + get_real(diagonal(P)), diag_post_multiply(V, scales));
}
complex_matrix complex_svd_U(complex_matrix A) { return svd(A).1; }
vector complex_singular_values(complex_matrix A) { return svd(A).2; }
complex_matrix complex_svd_V(complex_matrix A) { return svd(A).3; }

// The turn of the basis that keeps R + M triangular: M + R L - L R has nothing below its diagonal.
complex_matrix schur_turn(complex_matrix R, complex_matrix M) {
  int N = rows(R);
  complex_matrix[N, N] F = inverse_gaps(diagonal(R));
  complex_matrix[N, N] L = rep_matrix(0, N, N);
  for (j in 1 : N - 1) {
    for (k in 0 : N - j - 1) {
      int i = N - k;
      L[i, j] = F[i, j] * (M[i, j] + R[i, i + 1 : N] * L[i + 1 : N, j] - L[i, 1 : j - 1] * R[1 : j - 1, j]);
    }
  }
  return L - hermitian(L);
}
tuple(complex_matrix, complex_matrix) complex_schur_decompose(complex_matrix A) {
  int N = rows(A);
  tuple(complex_matrix[N, N], complex_vector[N], complex_matrix[N, N]) raw = complex_raw_schur(A);
  complex_matrix[N, N] U = raw.1;
  if (!is_data(A)) U += U * schur_turn(raw.3, hermitian(U) * (A - detach(A)) * U);
  U = diag_post_multiply(U, standard_scales(U));
  return (U, lower_triangle(rep_matrix(1, N, N))' .* (hermitian(U) * A * U));
}
complex_matrix complex_schur_decompose_u(complex_matrix A) { return complex_schur_decompose(A).1; }
complex_matrix complex_schur_decompose_t(complex_matrix A) { return complex_schur_decompose(A).2; }
