// A small neural network under a horseshoe prior, with skewed, circular and bounded outcomes.
data { int N, J; matrix[N, 3] X; vector[N] x, y, t; }
parameters { matrix[3, J] raw; row_vector<lower=0>[J] local; matrix[J, 2] out; real<lower=0> slab; }
transformed parameters { matrix[3, J] W = diag_post_multiply(raw, sqrt(slab * local .^ 2 ./ (slab + local .^ 2))); }
model {
  matrix[N, 2] f = tanh(fmax(X * W, 0.1 * X * W) + rep_matrix(log(local), N)) * out / J;
  local ~ cauchy(0, 1);
  slab ~ inv_gamma(2, 8);
  y ~ skew_normal(col(f, 1), exp(col(f, 2)), 0.3);
  x ~ von_mises(atan2(f[:, 1], 1 + f[:, 2]), slab);
  t / 4 ~ beta_proportion(inv_logit(rows_dot_self(f) - 1), slab);
  t ~ gamma(slab, slab ./ exp(rows_dot_product(f, X[:, 2:])));
}
