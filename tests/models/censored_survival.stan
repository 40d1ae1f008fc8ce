// Exact, right-, left- and interval-censored times with a cured fraction, and Cox's partial likelihood.
data { int N, J; vector[N] t; matrix[N, 3] X; array[N] int r, g, z; }
transformed data {
  vector[N] untied = t + linspaced_vector(N, 0, 1e-7);
  array[N] int latest = sort_indices_desc(untied);
}
parameters { vector[3] beta; real<lower=0> shape; vector<lower=0>[J] frailty; real<lower=0, upper=1> cured; }
transformed parameters {
  vector[N] log_lik;
  for (n in 1:N) {
    real scale = frailty[g[n]] * exp(1 + 0.3 * X[n] * beta);
    if (r[n] == 1) log_lik[n] = log1m(cured) + weibull_lpdf(t[n] | shape, scale);
    else if (r[n] == 2) log_lik[n] = log_mix(cured, 0, weibull_lccdf(t[n] | shape, scale));
    else if (r[n] == 3) log_lik[n] = lognormal_lcdf(t[n] | log(scale), shape);
    else log_lik[n] = log_diff_exp(exponential_lcdf(t[n] + 1 | 1 / scale), exponential_lcdf(t[n] | 1 / scale));
  }
}
model {
  target += log_lik;
  real at_risk = negative_infinity();
  for (n in latest) {
    at_risk = log_sum_exp(at_risk, X[n] * beta);
    if (z[n]) target += X[n] * beta - at_risk;
  }
}
