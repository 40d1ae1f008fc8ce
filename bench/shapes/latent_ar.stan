// Stochastic volatility: a recurrence through N parameters.
data { int N; vector[N] y; }
parameters { real<lower=-1, upper=1> keep; real<lower=0> step; vector[N] shock; }
model {
  vector[N] h = step * shock;
  for (n in 2:N) h[n] += keep * h[n - 1];
  step ~ lognormal(-1, 0.5);
  shock ~ std_normal();
  y ~ normal(0, exp(h / 2));
}
