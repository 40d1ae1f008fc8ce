// Several outcomes with correlated errors, regressed on the same predictors.
data {
  int<lower=1> N, K, D;
  array[N] vector[K] x;
  array[N] vector[D] y;
}
parameters {
  matrix[D, K] beta;
  cholesky_factor_corr[D] L;
  vector<lower=0>[D] scale;
}
model {
  array[N] vector[D] mu;
  for (n in 1:N) {
    mu[n] = beta * x[n];
  }
  to_vector(beta) ~ normal(0, 2);
  L ~ lkj_corr_cholesky(2);
  scale ~ exponential(1);
  y ~ multi_normal_cholesky(mu, diag_pre_multiply(scale, L));
}
generated quantities {
  matrix[D, D] correlation = multiply_lower_tri_self_transpose(L);
}
