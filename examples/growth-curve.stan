// A seedling whose growth slows as it nears its full height.
data {
  int<lower=0> N;
  vector[N] day, height;
}
parameters {
  real<lower=0> full, days_to_half, sigma;
}
model {
  full ~ lognormal(3, 0.7);
  days_to_half ~ lognormal(2.5, 0.7);
  sigma ~ exponential(1);
  height ~ normal(full * (1 - 0.5 ^ (day / days_to_half)), sigma);
}
