// A hidden Markov chain with normal emissions, by the forward algorithm.
data {
  int<lower=1> T, K;
  vector[T] y;
}
parameters {
  array[K] simplex[K] transition;
  ordered[K] mu;
  real<lower=0> sigma;
}
model {
  vector[K] forward;
  for (k in 1:K) {
    transition[k] ~ dirichlet(rep_vector(2, K));
    forward[k] = normal_lpdf(y[1] | mu[k], sigma) - log(K);
  }
  mu ~ normal(0, 4);
  sigma ~ lognormal(0, 0.5);
  for (t in 2:T) {
    vector[K] before = forward;
    for (k in 1:K) {
      vector[K] paths;
      for (j in 1:K) {
        paths[j] = before[j] + log(transition[j, k]);
      }
      forward[k] = log_sum_exp(paths) + normal_lpdf(y[t] | mu[k], sigma);
    }
  }
  target += log_sum_exp(forward);
}
