// Parts of a model switched off by sizes of zero.
data { int N; vector[N] y; matrix[N, 3] X; }
transformed data { int K = N > 100 ? 3 : 0; array[0] int none; }
parameters {
  vector[K] beta;
  array[K == 0] real<lower=0> nu;
  array[0] simplex[3] unused;
  matrix[K, 0] flat;
  cholesky_factor_corr[K] L;
  real a;
}
transformed parameters { vector[N] mu = a + X[:, 1:K] * beta; matrix[K, K] zero = flat * flat'; }
model {
  beta ~ normal(a, 1);
  nu ~ gamma(2, 0.1);
  y[none] ~ normal(mu[none], 1);
  y[3:2] ~ normal(a, 1) T[0, ];
  if (size(nu)) y ~ student_t(nu[1], mu, 1);
  else y ~ normal(mu, 1);
  target += sum(flat) + prod(beta) + dot_self(L * beta) + log_sum_exp(append_row(beta, a));
}
generated quantities { real top = max(beta), mass = log_sum_exp(beta); vector[K + 1] run = cumulative_sum(append_row(a, beta)); }
