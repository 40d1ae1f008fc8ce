// A regression on a predictor measured with error, with a rounded outcome.
data { int N, J; vector[N] x, y, t; array[N] int g; }
parameters { vector[N] truth; vector[J] site; real a, b; real<lower=1> sigma; real<lower=0> tau; }
model {
  truth ~ normal(site[g], tau);
  x ~ normal(truth, t);
  x ~ normal(site[g], sqrt(tau ^ 2 + square(t)));
  y ~ normal(a + b * truth, sigma);
  for (n in 1:N) target += log(Phi((round(y[n]) + 0.5 - b * truth[n]) / sigma) - Phi((round(y[n]) - 0.5 - b * truth[n]) / sigma));
}
generated quantities { real explained = variance(b * truth) / (variance(b * truth) + sigma ^ 2), spread = sd(site); }
