// Gaussian process regression with the function integrated out.
data {
  int<lower=1> N;
  array[N] real x;
  vector[N] y;
}
parameters {
  real<lower=0> amplitude, length_scale, sigma;
}
model {
  matrix[N, N] covariance = add_diag(gp_exp_quad_cov(x, amplitude, length_scale), square(sigma));
  amplitude ~ normal(0, 2);
  length_scale ~ inv_gamma(5, 5);
  sigma ~ lognormal(-1, 1);
  y ~ multi_normal_cholesky(rep_vector(0, N), cholesky_decompose(covariance));
}
