functions {
  real halve(real x, int n) { return n == 0 ? x : halve(x / 2, n - 1); }
}
transformed data {
  array[3] int k = {1, 2, 2};
  tuple(real, vector[2]) t = (1.5, [1, 2]');
  int n = 0;
  while (n < 3) n += 1;
}
parameters { real<lower=0> s; vector[2] m; }
model {
  for (i in 1:n) { if (m[1] > 2) break; t.1 ~ normal(m[k[i]], halve(s, 2)) T[0, ]; }
  target += -s - dot_self(m - t.2);
}
generated quantities { int c = poisson_rng(s); complex z = to_complex(s, 1) * 2i; }
