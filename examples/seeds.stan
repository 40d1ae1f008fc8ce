// What share of seeds sprout in each tray? A hierarchical model lets the small trays learn from the large ones.
data {
  int<lower=1> J;
  array[J] int<lower=0> sown, sprouted;
}
parameters {
  real mu;            // the typical tray, in log odds
  real<lower=0> tau;  // how much trays differ
  vector[J] z;        // each tray's distance from the typical one, in units of tau
}
transformed parameters {
  vector[J] share = inv_logit(mu + tau * z);
}
model {
  mu ~ normal(0, 1.5);
  tau ~ normal(0, 1);
  z ~ std_normal();
  sprouted ~ binomial(sown, share);
}
generated quantities {
  real new_tray = inv_logit(normal_rng(mu, tau));
}
