// N standardised group effects, each measured once.
data { int N; vector[N] y; }
parameters { real mu; real<lower=0> tau; vector[N] z; }
transformed parameters { vector[N] effect = mu + tau * z; }
model {
  mu ~ normal(0, 2);
  tau ~ lognormal(0, 0.5);
  z ~ std_normal();
  y ~ normal(effect, 0.8);
}
