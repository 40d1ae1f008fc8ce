data { int N; vector[N] y; }
parameters { vector[2] mu; cholesky_factor_corr[2] L; array[N %/% 2] vector[2] effect; }
model {
  mu ~ normal(0, 2);
  L ~ lkj_corr_cholesky(4);
  for (n in 1:N %/% 2) {
    effect[n] ~ multi_normal_cholesky(mu, L);
    y[2 * n - 1:2 * n] ~ normal(effect[n], 0.5);
  }
}
