// A latent random walk of N steps.
data { int N; vector[N] series; }
parameters { real<lower=0> step; vector[N] level; }
model {
  step ~ lognormal(-1, 0.5);
  level[1] ~ normal(0, 2);
  level[2:N] ~ normal(level[1:N - 1], step);
  series ~ normal(level, 0.5);
}
