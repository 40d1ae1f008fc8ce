// N / 2 correlated pairs of effects.
data { int N; vector[N] y; }
parameters { vector[2] mu; cholesky_factor_corr[2] L; array[N %/% 2] vector[2] effect; }
model {
  mu ~ normal(0, 2);
  L ~ lkj_corr_cholesky(4);
  effect ~ multi_normal_cholesky(mu, L);
  y[1:N %/% 2] ~ normal(effect[:, 1], 0.5);
  y[N %/% 2 + 1:N] ~ normal(effect[:, 2], 0.5);
}
