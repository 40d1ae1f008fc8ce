data {
  int<lower=0> N, K, J;
  matrix[N, K] X;
  array[N] int<lower=1, upper=J> group;
  array[N] int<lower=0, upper=1> y;
}
parameters {
  real a;
  vector[K] b;
  real<lower=0> tau;
  vector[J] u;
}
model {
  a ~ normal(0, 2);
  b ~ normal(0, 1);
  tau ~ normal(0, 1);
  u ~ normal(0, tau);
  y ~ bernoulli_logit_glm(X, a + u[group], b);
}
