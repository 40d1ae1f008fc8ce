// The model of mixture.stan, with a discrete parameter for each label.
data {
  int<lower=0> N, K;
  vector[N] y;
}
parameters {
  simplex[K] weight;
  ordered[K] mu;
  vector<lower=0>[K] sigma;
  array[N] int<lower=1, upper=K> label;
}
model {
  weight ~ dirichlet(rep_vector(5, K));
  mu ~ normal(0, 5);
  sigma ~ lognormal(0, 0.5);
  label ~ categorical(weight);
  y ~ normal(mu[label], sigma[label]);
}
