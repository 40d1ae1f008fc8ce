// Truncated counts keep the mass at their lower bound, also under a user's distribution.
functions {
  real waiting_lpmf(int k, real p) { return k * log1m(p) + log(p); }
  real waiting_lccdf(int k, real p) { return (k + 1) * log1m(p); }
  real waiting_lcdf(int k, real p) { return log1m_exp(waiting_lccdf(k | p)); }
  real ramp_lpdf(real u, real a) { return log(a) + (a - 1) * log(u / 4) - log(4); }
  real ramp_lcdf(real u, real a) { return a * log(u / 4); }
  real ramp_lccdf(real u, real a) { return log1m((u / 4) ^ a); }
}
data { int N; vector[N] x, t; array[N] int c, r; }
parameters { real b; real<lower=0> rate; real<lower=0, upper=1> p; }
model {
  r ~ poisson(rate) T[1, ];
  r ~ poisson(rate * exp(b * x)) T[1, 6];
  c ~ binomial(9, p) T[, 7];
  for (n in 1:N) {
    r[n] ~ waiting(p) T[1, 4];
    r[n] ~ waiting(inv_logit(b * x[n])) T[1, ];
    c[n] ~ poisson(rate) T[0, c[n] + 1];
    t[n] ~ ramp(rate) T[0.1, 3.5];
    if (c[n] > 1) c[n] ~ neg_binomial_2(rate, 1 / p) T[2, ];
  }
}
