data {
  int<lower=0> N, K;
  matrix[N, K] X;
  vector[N] z;
}
parameters {
  real a;
  vector[K] b;
  real<lower=0> sigma;
}
model {
  z ~ normal(a + X * b, sigma);
}
