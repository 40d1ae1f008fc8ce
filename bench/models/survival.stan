// Weibull lifetimes, some of them censored.
data {
  int<lower=0> N, K;
  matrix[N, K] X;
  vector<lower=0>[N] time;
  array[N] int<lower=0, upper=1> censored;
}
parameters {
  real alpha;
  vector[K] beta;
  real<lower=0> shape;
}
model {
  vector[N] scale = exp(alpha + X * beta);
  alpha ~ normal(0, 3);
  beta ~ normal(0, 1);
  shape ~ lognormal(0, 1);
  for (n in 1:N) {
    if (censored[n]) {
      target += weibull_lccdf(time[n] | shape, scale[n]);
    } else {
      time[n] ~ weibull(shape, scale[n]);
    }
  }
}
