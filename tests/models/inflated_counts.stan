// Zero inflation, hurdles and overdispersion.
data { int N, J; vector[N] x, t; matrix[N, 3] X; array[N] int c, g, r; }
parameters { vector[3] beta; vector[J] a; real<lower=0> phi; real<lower=0, upper=1> zero; }
model {
  vector[N] eta = X * beta + log(t);
  for (n in 1:N) {
    if (c[n] == 0) target += log_sum_exp(bernoulli_lpmf(1 | zero), log1m(zero) + neg_binomial_2_log_lpmf(0 | eta[n], phi));
    else target += bernoulli_lpmf(0 | zero) + neg_binomial_2_log_lpmf(c[n] | eta[n], phi);
    (c[n] == 0) ~ bernoulli_logit(a[g[n]]);
    if (c[n]) target += poisson_log_lpmf(c[n] | a[g[n]]) - log1m_exp(-exp(a[g[n]]));
    c[n] ~ beta_binomial(c[n] + r[n], zero * phi, (1 - zero) * phi);
  }
  c ~ neg_binomial_2_log_glm(X, a[g], beta, phi);
  c ~ binomial_logit(7, a[g] + beta[1] * x);
  c ~ poisson(t .* exp(a[g]));
}
