data { int N; vector[N] x; array[N] int<lower=0, upper=1> outcome; }
parameters { real a, b; }
model {
  a ~ normal(0, 2);
  b ~ normal(0, 2);
  for (n in 1:N) outcome[n] ~ bernoulli_logit(a + b * x[n]);
}
