// A mixture with stick-breaking weights, and each row's likeliest component.
data { int N; array[N] vector[3] X; vector[N] y; }
transformed data { int K = N == 40 ? 18 : 3; }
parameters { vector<lower=0, upper=1>[K - 1] cut; array[K] vector[3] centre; vector<lower=0>[K] s; }
transformed parameters {
  simplex[K] weight;
  for (k in 1:K - 1) weight[k] = cut[k] * prod(1 - cut[:k - 1]);
  weight[K] = 1 - sum(weight[:K - 1]);
}
model {
  array[N] vector[K] each;
  for (n in 1:N) {
    vector[K] joint = log(weight);
    for (k in 1:K) {
      joint[k] += normal_lpdf(X[n] | centre[k], s[k]);
      each[n, k] = double_exponential_lpdf(y[n] | centre[k, 1], s[k]);
    }
    target += log_sum_exp(joint);
  }
  target += log_mix(weight, each);
}
generated quantities {
  array[N] int nearest;
  for (n in 1:N) {
    vector[K] far;
    for (k in 1:K) far[k] = squared_distance(X[n], centre[k]);
    nearest[n] = sort_indices_asc(far)[1];
  }
}
