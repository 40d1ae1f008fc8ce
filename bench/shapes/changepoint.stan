// One discrete parameter with N values.
data { int N; vector[N] y; }
parameters { int<lower=1, upper=N> change; real before, after; }
model {
  before ~ normal(0, 2);
  after ~ normal(0, 2);
  for (n in 1:N) y[n] ~ normal(n < change ? before : after, 1);
}
