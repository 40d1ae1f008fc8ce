// reduce_sum over data and over parameters, and map_rect.
functions {
  real rows_lpmf(array[] int c, int first, int last, matrix X, vector beta, vector a, array[] int g) {
    return poisson_log_lupmf(c | X[first:last] * beta + a[g[first:last]]);
  }
  real effects(array[] vector slice, int first, int last, real s) {
    real total = 0;
    for (i in 1:size(slice)) total += normal_lpdf(slice[i] | (first + i - 1) * 0.1, s);
    return total;
  }
  vector shard(vector shared, vector own, data array[] real x, data array[] int z) {
    return [bernoulli_logit_lpmf(z | own[1] + shared[2] * to_vector(x)), -own[2] ^ 2]';
  }
}
data { int N, J; matrix[N, 3] X; array[N] real x; array[N] int c, g, z; }
transformed data {
  array[2, N %/% 2] real xs = {x[:N %/% 2], x[N %/% 2 + 1:]};
  array[2, N %/% 2] int zs = {head(z, N %/% 2), tail(z, N %/% 2)};
}
parameters { vector[3] beta; array[J] vector[2] u; real<lower=0> s; }
model {
  target += reduce_sum(rows_lupmf, c, 1, X, beta, to_vector(u[:, 1]), g);
  target += reduce_sum_static(effects, u, 2, s);
  target += map_rect(shard, beta, u[1:2], xs, zs);
}
