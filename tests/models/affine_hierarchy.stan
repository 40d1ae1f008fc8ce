// Offsets and multipliers of each shape.
data { int N, J; vector[N] x, y, t; array[N] int g; }
parameters {
  real<offset=2, multiplier=0.5> mu;
  vector<lower=0>[2] tau;
  vector<offset=mu, multiplier=tau[1]>[J] a;
  array[J] vector<multiplier=rep_array(tau, J)>[2] b;
  vector<offset=a[g], multiplier=t>[N] row_effect;
  matrix<offset=rep_matrix(a, 2)>[J, 2] M;
}
model {
  a ~ normal(mu, tau[1]);
  for (j in 1:J) b[j] ~ normal(M[j], tau);
  row_effect ~ normal(a[g], t);
  y ~ normal(row_effect + to_vector(b[g, 1]) .* x + M[g, 2], tau[2]);
}
