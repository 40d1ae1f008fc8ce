data { int N; vector[N] x, y; }
parameters { real a, b; }
model {
  a ~ normal(0, 2);
  b ~ normal(0, 2);
  for (n in 1:N) y[n] ~ normal(a + b * x[n], 1);
}
generated quantities {
  vector[N %/% 2] y_rep, log_lik;
  for (n in 1:N %/% 2) {
    y_rep[n] = normal_rng(a + b * x[n], 1);
    log_lik[n] = normal_lpdf(y[n] | a + b * x[n], 1);
  }
}
