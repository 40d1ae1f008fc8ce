// Arrays of each constrained vector.
data { int N, J; matrix[N, 3] X; vector[N] y; array[N] int g, r; }
parameters {
  array[J] simplex[4] share;
  array[2, 2] ordered[3] cut;
  array[J] unit_vector[3] axis;
  array[2] positive_ordered[J] level;
  array[2] sum_to_zero_vector[J] contrast;
  simplex[1] certain;
  simplex[N] weight;
}
model {
  share ~ dirichlet(append_row(level[1, :2], [1, 2]'));
  for (n in 1:N) {
    r[n] ~ categorical(share[g[n]]);
    r[n] ~ ordered_logistic(X[n] * axis[g[n]] + contrast[2, g[n]], cut[1 + n % 2, 2]);
  }
  dot_product(weight, y) ~ normal(contrast[1], level[2] * certain[1]);
}
