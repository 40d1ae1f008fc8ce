// Matrices in compressed sparse rows: the values w, their columns v, and where each row starts among them, u.

// The row of each value.
array[] int csr_rows(int m, int n, vector w, array[] int v, array[] int u) {
  require(m >= 0 && n >= 0, "the matrix has ", m, " rows and ", n, " columns, but neither may be negative");
  require(size(u) == m + 1, "u has ", size(u), " elements, but must have one more than the ", m, " rows");
  require(rows(w) == size(v), "w has ", rows(w), " elements and v has ", size(v), ", but they must match");
  require(u[1] == 1 && u[m + 1] == size(v) + 1, "u runs from ", u[1], " to ", u[m + 1], ", but must run from 1 to ",
          size(v) + 1);
  require(min(differences(to_vector(u))) >= 0, "the elements of u must not decrease");
  require_index(v, n);
  return to_int(to_array_1d(head(cumulative_sum(sum_by(rep_vector(1, m + 1), u, size(v) + 1)), size(v))));
}

vector csr_matrix_times_vector(int m, int n, vector w, array[] int v, array[] int u, vector b) {
  array[size(v)] int at = csr_rows(m, n, w, v, u);
  require_same_size(n, rows(b));
  return sum_by(w .* b[v], at, m);
}
matrix csr_to_dense_matrix(int m, int n, vector w, array[] int v, array[] int u) {
  array[size(v)] int at = csr_rows(m, n, w, v, u);
  return to_matrix(sum_by(w, to_vector(at) + m * (to_vector(v) - 1), m * n), m, n);
}

// Where the elements that are not zero lie, counting along the rows.
array[] int csr_places(matrix A) { return nonzero_places(A'); }
vector csr_extract_w(matrix A) { return to_vector(A')[csr_places(A)]; }
int csr_column(int place, int columns) { return (place - 1) % columns + 1; }
int csr_row(int place, int columns) { return (place - 1) %/% columns + 1; }
array[] int csr_extract_v(matrix A) { return csr_column(csr_places(A), cols(A)); }
array[] int csr_extract_u(matrix A) {
  return to_int(to_array_1d(cumulative_sum(append_row(1, tally(csr_row(csr_places(A), cols(A)), rows(A))))));
}
tuple(vector, array[] int, array[] int) csr_extract(matrix A) {
  return (csr_extract_w(A), csr_extract_v(A), csr_extract_u(A));
}
