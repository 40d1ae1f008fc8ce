// Missing values are parameters, scattered into the observed ones.
data { int N; vector[N] x, y; matrix[N, 3] X; array[N] int z; }
transformed data {
  int seen = sum(z);
  array[seen] int observed;
  array[N - seen] int missing;
  for (n in 1:N) {
    if (z[n]) observed[sum(z[:n])] = n;
    else missing[n - sum(z[:n])] = n;
  }
}
parameters { vector[N - seen] imputed; vector[3] beta; real<lower=0> sigma; }
transformed parameters {
  vector[N] full;
  full[observed] = y[observed];
  full[missing] = imputed;
  matrix[N, 3] design = X;
  design[missing, 2] = imputed .* x[missing];
}
model {
  full ~ normal(design * beta, sigma);
  x ~ normal(design * beta, 2);
}
generated quantities { matrix[N, 2] partly; partly[observed, 1] = full[observed]; }
