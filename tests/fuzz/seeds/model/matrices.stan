parameters { simplex[3] p; cholesky_factor_corr[2] L; matrix[2, 2] A; int<lower=1, upper=3> k; }
transformed parameters { matrix[2, 2] S = A * A' + diag_matrix(rep_vector(1, 2)); }
model {
  k ~ categorical(p);
  L ~ lkj_corr_cholesky(2);
  p[2:3] ~ multi_normal(A[:, 1] * k, S);
  to_vector(A) ~ student_t(4, 0, 1);
}
generated quantities { array[2] real v = to_array_1d(sort_asc(S \ head(p, 2))); }
