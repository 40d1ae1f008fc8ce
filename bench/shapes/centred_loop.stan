data { int N; array[N] int<lower=0, upper=4> successes; }
parameters { real mu; real<lower=0> tau; vector[N] effect; }
model {
  mu ~ normal(0, 2);
  tau ~ lognormal(0, 0.5);
  for (n in 1:N) {
    effect[n] ~ normal(mu, tau);
    successes[n] ~ binomial_logit(4, effect[n]);
  }
}
