// The random walk as a running sum of its shocks.
data { int N; vector[N] series; }
parameters { real<lower=0> step; vector[N] shock; }
model {
  step ~ lognormal(-1, 0.5);
  shock ~ std_normal();
  series ~ normal(step * cumulative_sum(shock), 0.5);
}
