// An intercept and a slope for each clinic, written as a loop over patients.
data {
  int<lower=0> N, J;
  array[N] int<lower=1, upper=J> clinic;
  vector[N] dose, y;
}
parameters {
  real mu_a, mu_b;
  real<lower=0> tau_a, tau_b, sigma;
  vector[J] a, b;
}
model {
  mu_a ~ normal(0, 5);
  mu_b ~ normal(0, 5);
  tau_a ~ normal(0, 2);
  tau_b ~ normal(0, 2);
  sigma ~ normal(0, 2);
  a ~ normal(mu_a, tau_a);
  b ~ normal(mu_b, tau_b);
  for (n in 1:N) {
    y[n] ~ normal(a[clinic[n]] + b[clinic[n]] * dose[n], sigma);
  }
}
