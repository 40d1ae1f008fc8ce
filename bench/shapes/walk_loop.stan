data { int N; vector[N] series; }
parameters { real<lower=0> step; vector[N] level; }
model {
  step ~ lognormal(-1, 0.5);
  level[1] ~ normal(0, 2);
  for (n in 2:N) level[n] ~ normal(level[n - 1], step);
  for (n in 1:N) series[n] ~ normal(level[n], 0.5);
}
