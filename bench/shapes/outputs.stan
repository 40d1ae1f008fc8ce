// A regression with N generated columns.
data { int N; vector[N] x, y; }
parameters { real a, b; }
model {
  a ~ normal(0, 2);
  b ~ normal(0, 2);
  y ~ normal(a + b * x, 1);
}
generated quantities { array[N] real y_rep = normal_rng(a + b * x, 1); }
