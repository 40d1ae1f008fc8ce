// Mark and recapture, and repeated counts with the abundance summed out.
functions {
  int last_seen(array[] int history) {
    int k = size(history);
    while (k > 0 && !history[k]) k -= 1;
    return k;
  }
}
data { int N; vector[N] x; array[N] int c, r, z; }
transformed data {
  array[N, 4] int seen;
  for (n in 1:N) seen[n] = {1, z[n], c[n] % 2, r[n] > 3};
}
parameters { real b; vector[3] survival; real<lower=0, upper=1> p; real<lower=0> abundance; }
model {
  for (n in 1:N) {
    vector[3] phi = inv_logit(survival + b * x[n]);
    vector[4] never = ones_vector(4);
    for (k in {3, 2, 1}) never[k] = 1 - phi[k] + phi[k] * (1 - p) * never[k + 1];
    int last = last_seen(seen[n]);
    for (k in 2:last) { 1 ~ bernoulli(phi[k - 1]); seen[n, k] ~ bernoulli(p); }
    1 ~ bernoulli(never[last]);
    int least = max(c[n], r[n]);
    vector[9 - least] ways;
    for (m in least:8) ways[m - least + 1] = poisson_lpmf(m | abundance) + binomial_lpmf({c[n], r[n]} | m, p);
    target += log_sum_exp(ways);
  }
}
