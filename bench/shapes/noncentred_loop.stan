data { int N; vector[N] y; }
parameters { real mu; real<lower=0> tau; vector[N] z; }
transformed parameters {
  vector[N] effect;
  for (n in 1:N) effect[n] = mu + tau * z[n];
}
model {
  mu ~ normal(0, 2);
  tau ~ lognormal(0, 0.5);
  for (n in 1:N) {
    z[n] ~ std_normal();
    y[n] ~ normal(effect[n], 0.8);
  }
}
