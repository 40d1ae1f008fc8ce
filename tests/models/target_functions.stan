// Functions that add to the target or the Jacobian, and read the target back.
functions {
  vector positive_jacobian(vector u) { jacobian += sum(log_inv_logit(u)); return log1p_exp(u); }
  vector shrunk_lp(vector raw, real scale) { raw ~ std_normal(); target += -scale; return raw * scale; }
  real robust_lpdf(real u, real m, real s) { return log_mix(0.9, normal_lupdf(u | m, s), cauchy_lupdf(u | m, s)); }
  void observe_lp(real u, real m, real s) {
    if (u > 1) return;
    u ~ robust(m, s);
  }
}
data { int N, J; vector[N] y; array[N] int g; }
parameters { vector[J] raw, free; real u; }
transformed parameters {
  vector[J] scale = positive_jacobian(free);
  real tau = lower_upper_bound_jacobian(u, 0.1, scale[1] + 1);
}
model {
  vector[J] effect = shrunk_lp(raw, tau);
  profile("rows") { for (n in 1:N) observe_lp(y[n], effect[g[n]], scale[g[n]]); }
  target += -0.25 * target();
  target += [[u, tau], [-u ^ 2, 1]];
  target += {effect, -scale};
}
