// N group effects, each seen in four binary trials.
data { int N; array[N] int<lower=0, upper=4> successes; }
parameters { real mu; real<lower=0> tau; vector[N] effect; }
model {
  mu ~ normal(0, 2);
  tau ~ lognormal(0, 0.5);
  effect ~ normal(mu, tau);
  successes ~ binomial_logit(4, effect);
}
