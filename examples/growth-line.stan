// A seedling that grows at a steady rate.
data {
  int<lower=0> N;
  vector[N] day, height;
}
parameters {
  real<lower=0> rate, sigma;
}
model {
  rate ~ normal(0, 2);
  sigma ~ exponential(1);
  height ~ normal(rate * day, sigma);
}
