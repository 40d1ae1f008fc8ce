data { int N; vector[N] regimes; }
parameters { ordered[2] mu; simplex[2] weight; array[N] int<lower=1, upper=2> label; }
model {
  mu ~ normal(0, 3);
  for (n in 1:N) {
    label[n] ~ categorical(weight);
    regimes[n] ~ normal(mu[label[n]], 1);
  }
}
