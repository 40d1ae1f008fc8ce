// ARMA errors with asymmetric GARCH variance, and stochastic volatility built in place.
data { int N; vector[N] y, x; }
parameters {
  real mu;
  real<lower=-1, upper=1> ar, ma;
  real<lower=0, upper=1> arch;
  real<lower=0, upper=1 - arch> garch;
  vector[N] shock;
}
transformed parameters {
  vector[N] h = shock * garch;
  h[1] /= sqrt(1 - ar * ar);
  h += mu;
  for (n in 2:N) h[n] += ar * (h[n - 1] - mu);
}
model {
  real e = y[1] - mu, v = 1;
  for (n in 2:N) {
    v = 0.1 + (arch + 0.1 * (e < 0)) * e ^ 2 + garch * v;
    e = y[n] - mu - ar * y[n - 1] - ma * e;
    e ~ student_t(5, 0, sqrt(v));
  }
  x ~ normal(0, exp(h / 2));
}
