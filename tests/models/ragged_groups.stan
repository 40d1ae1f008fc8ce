// Groups of unequal size, some of them empty, stored end to end.
data { int N, J; vector[N] y; array[N] int g; }
transformed data {
  array[J + 1] int count = zeros_int_array(J + 1);
  for (j in g) count[j] += 1;
  vector[N] key = to_vector(g) + linspaced_vector(N, 0, 0.5), sorted = y[sort_indices_asc(key)];
}
parameters { vector[J + 1] mu; array[J + 1] real<lower=0> sigma; }
model {
  int start = 1;
  for (j in 1:J + 1) {
    if (count[j] > 0) segment(sorted, start, count[j]) ~ normal(mu[j], sigma[j]);
    sorted[start:start + count[j] - 1] ~ logistic(mu[j], 2);
    start += count[j];
  }
  mu[2:] ~ normal(mu[:J], sigma[2:]);
}
generated quantities {
  array[J + 1] int order = sort_indices_desc(mu);
  vector[J + 1] ranked = mu[order];
  int below = rank(mu, 1);
}
