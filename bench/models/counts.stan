// Overdispersed counts with exposures and a non-centred effect for each site.
data {
  int<lower=0> N, K, J;
  matrix[N, K] X;
  vector[N] log_exposure;
  array[N] int<lower=1, upper=J> site;
  array[N] int<lower=0> y;
}
parameters {
  real alpha;
  vector[K] beta;
  vector[J] z;
  real<lower=0> tau, phi;
}
model {
  alpha ~ normal(0, 3);
  beta ~ normal(0, 1);
  z ~ std_normal();
  tau ~ normal(0, 1);
  phi ~ gamma(2, 0.2);
  y ~ neg_binomial_2_log(log_exposure + alpha + X * beta + tau * z[site], phi);
}
