// The forward algorithm over N steps, with two states.
data { int N; vector[N] regimes; }
parameters { ordered[2] mu; vector<lower=0, upper=1>[2] stay; }
model {
  vector[2] forward = rep_vector(log(0.5), 2);
  mu ~ normal(0, 3);
  stay ~ beta(4, 2);
  for (n in 1:N) {
    vector[2] next;
    for (k in 1:2)
      next[k] = log_sum_exp(forward[k] + log(stay[k]), forward[3 - k] + log1m(stay[3 - k]))
                + normal_lpdf(regimes[n] | mu[k], 1);
    forward = next;
  }
  target += log_sum_exp(forward);
}
