// A factor model, with the covariance taken apart in each of the usual ways.
data { int N; array[N] row_vector[3] X; vector[N] y; }
transformed data { int D = N == 40 ? 6 : 3; }
parameters { vector[2 * D - 1] free; vector<lower=0>[D] noise; vector[3] mu; }
transformed parameters {
  matrix[D, 2] loading = rep_matrix(0, D, 2);
  {
    int next = 0;
    for (j in 1:2) for (i in j:D) { next += 1; loading[i, j] = free[next]; }
  }
  cov_matrix[D] S = add_diag(tcrossprod(loading), noise);
}
model {
  X ~ multi_normal(mu', block(S, 1, 1, 3, 3));
  X ~ multi_student_t(3 + noise[1], mu', S[:3, :3]);
  y[:D] ~ multi_normal_prec(noise, inverse_spd(S));
  target += -log_determinant(S) - trace_quad_form(inverse(S), loading) - sum(sqrt(eigenvalues_sym(S)));
}
generated quantities { vector[2] strength = singular_values(loading); vector[D] solved = S \ y[:D]; }
