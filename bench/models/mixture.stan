// A mixture of normals with the labels summed out.
data {
  int<lower=0> N, K;
  vector[N] y;
}
parameters {
  simplex[K] weight;
  ordered[K] mu;
  vector<lower=0>[K] sigma;
}
model {
  vector[K] log_weight = log(weight);
  weight ~ dirichlet(rep_vector(5, K));
  mu ~ normal(0, 5);
  sigma ~ lognormal(0, 0.5);
  for (n in 1:N) {
    vector[K] joint;
    for (k in 1:K) {
      joint[k] = log_weight[k] + normal_lpdf(y[n] | mu[k], sigma[k]);
    }
    target += log_sum_exp(joint);
  }
}
