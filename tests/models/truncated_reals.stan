// Each form of truncation of a continuous distribution.
data { int N; vector[N] x, y, t; }
parameters { real a, b; real<lower=0> s; real<upper=-2> L; real<lower=4> U; }
model {
  y ~ normal(a, s) T[L, U];
  y ~ normal(a + b * x, s) T[L, ];
  y ~ logistic(a, s * t) T[, U];
  a ~ normal(x, 3) T[-5, 5];
  to_array_1d(t) ~ lognormal(b, s) T[0.1, ];
  for (n in 1:N) {
    t[n] ~ weibull(1 + s, exp(a * x[n])) T[t[n] / 2, U];
    y[n] ~ cauchy(b, s) T[y[n] - t[n], ];
  }
  s ~ student_t(3, 0, 2) T[0, ];
  s ~ exponential(U) T[, 10];
}
