// A mixture with N discrete labels.
data { int N; vector[N] regimes; }
parameters { ordered[2] mu; simplex[2] weight; array[N] int<lower=1, upper=2> label; }
model {
  mu ~ normal(0, 3);
  label ~ categorical(weight);
  regimes ~ normal(mu[label], 1);
}
