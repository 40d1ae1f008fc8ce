// While loops that run until a series or Newton's method has converged.
functions {
  real log_normaliser(real rate, real nu) {
    real total = 0, term = 0;
    int k = 0;
    while (term > total - 30) {
      k += 1;
      term += log(rate) - nu * log(k);
      total = log_sum_exp(total, term);
    }
    return total;
  }
  real anomaly(real m, real e) {
    real a = m;
    while (1) {
      real change = (a - e * sin(a) - m) / (1 - e * cos(a));
      a -= change;
      if (abs(change) < 1e-13) break;
    }
    return a;
  }
}
data { int N; vector[N] y, t; array[N] int c; }
parameters { real<lower=0> rate; real<lower=0.5> nu; real<lower=0, upper=0.8> e; }
transformed parameters { real log_z = log_normaliser(rate, nu); }
model {
  target += sum(c) * log(rate) - nu * sum(lgamma(to_vector(c) + 1)) - N * log_z;
  for (n in 1:N) y[n] ~ normal(cos(anomaly(t[n], e)), 1);
}
