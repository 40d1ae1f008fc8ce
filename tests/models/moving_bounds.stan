// Bounds that depend on parameters, differ by element, or are infinite.
data { int N; vector[N] x, t; array[N] int z; }
transformed data {
  vector[N] low, high;
  for (n in 1:N) {
    low[n] = z[n] ? x[n] : negative_infinity();
    high[n] = t[n] > 1.5 ? positive_infinity() : x[n] + t[n];
  }
}
parameters {
  real a;
  real<lower=a> b;
  real<lower=-abs(a), upper=fmax(b, 0) + 1> within;
  vector<lower=low, upper=high>[N] u;
  vector<lower=low + a>[N] v;
  array[2] row_vector<lower=a, upper=rep_array([b, b + 1, positive_infinity()], 2)>[3] w;
  matrix<upper=append_row(w[1], w[2])>[2, 3] M;
  array[2] real<lower={a, b}> pair;
  real<lower=negative_infinity(), upper=positive_infinity()> unbounded;
}
model {
  u ~ normal(v, b - a);
  to_vector(M) ~ normal(within + unbounded, pair[2] - a);
}
