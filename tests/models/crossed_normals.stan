// Normal likelihoods whose means are grouped, crossed, collinear or scaled.
data { int N, J; vector[N] x, y, t; matrix[N, 3] X; array[N] int g, r, z; }
transformed data { matrix[N, 5] twice = append_col(X, append_col(X[:, 1] - X[:, 2], zeros_vector(N))); }
parameters { vector[J] a, b; vector[4] d; vector[5] beta; vector<lower=0>[J] s; real<lower=0> sigma; }
model {
  y ~ normal(a[g] + b[g] .* x + d[r], sigma);
  y ~ normal(twice * beta + a[g], s[g]);
  t ~ lognormal(sigma * (X * beta[:3]) - d[1], sigma * t);
  x - sigma * y ~ normal(d[r] .* b[g], s[r[1] > 2 ? 1 : 2]);
  y ~ normal_id_glm(X, a[g], beta[3:], s[g]);
  for (n in 1:N) target += t[n] * normal_lpdf(y[n] | z[n] ? a[g[n]] : d[r[n]] * x[n], s[1 + z[n]]);
  for (n in 3:N) y[n] ~ normal(d[1] + d[2] * y[n - 1] + d[3] * (y[n - 2] - d[4]), sigma);
}
