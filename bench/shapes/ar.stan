// An autoregression of N steps.
data { int N; vector[N] series; }
parameters { real a, b; real<lower=0> sigma; }
model {
  a ~ normal(0, 2);
  b ~ normal(0, 2);
  sigma ~ lognormal(0, 1);
  series[2:N] ~ normal(a + b * series[1:N - 1], sigma);
}
