// Neighbouring areas, as an edge list and as a sparse matrix.
data { int N, J; vector[N] t; array[N] int c, g; }
transformed data {
  matrix[N, J] W = rep_matrix(0, N, J);
  for (n in 2:N) { W[n, g[n]] += t[n]; W[n, 1 + n % J] += 0.5; }
  int entries = size(csr_extract_w(W));
  tuple(vector[entries], array[entries] int, array[N + 1] int) S = csr_extract(W);
  array[N] int next;
  for (n in 1:N) next[n] = 1 + (n + g[n]) % N;
}
parameters { sum_to_zero_vector[N] phi; vector[J] b; real<lower=0, upper=1> rho; }
transformed parameters { vector[N] spill = csr_matrix_times_vector(N, J, S.1 ^ rho, S.2, S.3, b); }
model {
  target += -0.5 * dot_self(phi - phi[next]);
  c ~ poisson_log(sqrt(rho) * phi + 0.1 * spill + 0.2 * csr_matrix_times_vector(N, J, S.1, S.2, S.3, b));
}
generated quantities { row_vector[J] second = csr_to_dense_matrix(N, J, S.1 * rho, S.2, S.3)[2]; }
