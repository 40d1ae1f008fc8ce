// Arrays of each constrained matrix.
data { int N, J; array[N] vector[3] X; array[N] int z; }
parameters {
  array[2] cov_matrix[3] S;
  array[2] corr_matrix[3] R;
  cholesky_factor_corr[J] L;
  array[2] cholesky_factor_cov[4, 3] F;
  array[2] row_stochastic_matrix[J, 3] P;
  column_stochastic_matrix[3, J] Q;
  sum_to_zero_matrix[3, J] Z;
}
model {
  S[1] ~ wishart(5, R[2]);
  S[2] ~ inv_wishart(4 + F[1, 1, 1], crossprod(F[2]));
  R[1] ~ lkj_corr(1 + F[1, 2, 2]);
  L ~ lkj_corr_cholesky(2);
  for (n in 1:N) X[n] ~ multi_normal(Z[:, 1], S[z[n] + 1]);
  target += trace(Q * L * P[2]) + sum(log(P[1]) .* Z');
}
