// Ordinal and categorical answers to items.
data { int N, J; matrix[N, 3] X; vector[N] x; array[N] int g, r, z, c; }
parameters { array[J] ordered[3] cut; vector<lower=0>[J] sharpness; vector[7] ability; matrix[3, 3] free; }
transformed parameters { matrix[3, 4] B = append_col(free, zeros_vector(3)); }
model {
  for (n in 1:N) {
    real skill = sharpness[g[n]] * ability[c[n] + 1];
    r[n] ~ categorical_logit(cumulative_sum(append_row(0, skill - cut[g[n]])));
    r[n] ~ categorical(softmax((X[n] * B)'));
    z[n] ~ bernoulli(0.2 + 0.8 * inv_logit(skill - cut[g[n], 2]));
    {r[n], c[n], z[n], 0} ~ multinomial_logit(B[1 + z[n]]' * x[n]);
  }
  r ~ ordered_logistic(x .* sharpness[g], cut[g]);
  r ~ ordered_logistic_glm(X, free[:, 1], cut[1]);
  r ~ categorical_logit_glm(X, ability[:4], B);
}
