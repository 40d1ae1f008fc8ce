// A logistic regression on N rows.
data { int N; vector[N] x; array[N] int<lower=0, upper=1> outcome; }
parameters { real a, b; }
model {
  a ~ normal(0, 2);
  b ~ normal(0, 2);
  outcome ~ bernoulli_logit(a + b * x);
}
