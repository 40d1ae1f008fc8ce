data { int N; vector[N] series; }
parameters { real a, b; real<lower=0> sigma; }
model {
  a ~ normal(0, 2);
  b ~ normal(0, 2);
  sigma ~ lognormal(0, 1);
  for (n in 2:N) series[n] ~ normal(a + b * series[n - 1], sigma);
}
