data { int N; vector[N] returns; }
parameters { real mu; real<lower=0> base; real<lower=0, upper=1> news, keep; }
model {
  real variance = 1;
  mu ~ normal(0, 1);
  base ~ lognormal(-1, 1);
  for (n in 1:N) {
    returns[n] ~ normal(mu, sqrt(variance));
    variance = base + news * square(returns[n] - mu) + keep * variance;
  }
}
