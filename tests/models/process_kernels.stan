// A sum of Gaussian-process kernels, with the predictive mean.
data { int N; array[N] real x; array[N] vector[3] X; vector[N] y; }
transformed data { int M = min(N, N > 290 ? 24 : N > 100 ? 4 : 10); }
parameters { array[3] real<lower=0> scale; real<lower=0> alpha, sigma; vector[M] eta; }
model {
  matrix[M, M] K = gp_exp_quad_cov(X[:M], alpha, scale) + gp_matern32_cov(x[:M], sigma, scale[1])
                   + gp_periodic_cov(x[:M], 0.5, scale[2], 1 + alpha) .* gp_dot_prod_cov(x[:M], sigma);
  matrix[M, M] L = cholesky_decompose(add_diag(K, sigma));
  y[:M] ~ multi_normal_cholesky(L * eta, L);
}
generated quantities {
  vector[N] predicted = gp_matern52_cov(x, x[:M], alpha, scale[1])
                        * mdivide_left_spd(add_diag(gp_exponential_cov(x[:M], alpha, scale[1]), sigma), y[:M]);
}
