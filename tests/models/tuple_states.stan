// Tuples as parameters, results and elements of arrays.
functions {
  tuple(real, vector) advance(tuple(real, vector) state, real input) {
    return (0.5 * state.1 + state.2[1] * input, [state.2[2], tanh(state.1)]');
  }
}
data { int N, J; vector[N] x, y; array[N] int g; }
parameters {
  array[J] tuple(real, real<lower=0>) group;
  tuple(simplex[3], tuple(real<upper=0>, array[2] vector<lower=0, upper=2>[2])) nest;
}
transformed parameters {
  array[N] tuple(real, vector[2]) path;
  path[1] = (nest.2.1, nest.2.2[2]);
  for (n in 2:N) path[n] = advance(path[n - 1], x[n]);
}
model {
  for (n in 1:N) {
    real location, scale;
    (location, scale) = group[g[n]];
    y[n] ~ normal(location + path[n].1, scale * nest.1[2]);
  }
  for (pair in group) pair.1 ~ normal(nest.2.2[1, 1], pair.2);
}
generated quantities {
  array[2] tuple(real, real) ends = group[{J, 1}];
  ends[1].2 = ends[2].1;
  (ends[2].1, ends[2].2) = (ends[2].2, ends[2].1);
  tuple(int, complex) promoted = (J, nest.2.1);
}
