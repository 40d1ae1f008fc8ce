// Distributions on an interval or a circle.

void uniform_parameters(real alpha, real beta) {
  require_finite(alpha);
  require_finite(beta);
  require(alpha < beta, "the lower bound is ", alpha, ", but must be below the upper bound, which is ", beta);
}
void uniform_variate(real y, real alpha, real beta) { require_number(y); }
real uniform_lpdf(real y, real alpha, real beta) {
  return y >= alpha && y <= beta ? -log(beta - alpha) : negative_infinity();
}
real log_uniform_below(real y, real alpha, real beta) {
  if (y <= alpha) return negative_infinity();
  return y > beta ? 0.0 : -log1p((beta - y) / (y - alpha));
}
real uniform_lcdf(real y, real alpha, real beta) { return log_uniform_below(y, alpha, beta); }
real uniform_lccdf(real y, real alpha, real beta) { return log_uniform_below(-y, -beta, -alpha); }
real uniform_rng(real alpha, real beta) { return alpha + (beta - alpha) * std_uniform_rng(); }

// The plain formula sums to sufficient statistics, but cancels when the shapes are huge.
real log_beta_density(real y, real a, real b) {
  if (is_data(a) && is_data(b) && fmin(a, b) < 1e4)
    return (a == 1 ? 0.0 : (a - 1) * log(y)) + (b == 1 ? 0.0 : (b - 1) * log1p(-y)) - lbeta(a, b);
  if (y == 0) return log_power_at_zero(a, b);
  if (y == 1) return log_power_at_zero(b, a);
  return log_beta_kernel(a, b, y, 1 - y) - log(y * (1 - y));
}
// Gamma draws of small shape underflow, so their logarithms are compared.
real beta_log_odds_rng(real a, real b) { return log_std_gamma_rng(a) - log_std_gamma_rng(b); }

void beta_parameters(real alpha, real beta) { gamma_parameters(alpha, beta); }
void beta_variate(real y, real alpha, real beta) { require_probability(y); }
real beta_lpdf(real y, real alpha, real beta) { return log_beta_density(y, alpha, beta); }
real beta_lcdf(real y, real alpha, real beta) {
  return y <= 0 ? negative_infinity() : y >= 1 ? 0.0 : log_inc_beta(alpha, beta, y, 1 - y);
}
real beta_lccdf(real y, real alpha, real beta) {
  return y <= 0 ? 0.0 : y >= 1 ? negative_infinity() : log_inc_beta(beta, alpha, 1 - y, y);
}
real beta_rng(real alpha, real beta) { return inv_logit(beta_log_odds_rng(alpha, beta)); }

void beta_proportion_parameters(real mu, real kappa) {
  require(mu > 0 && mu < 1, "mu is ", mu, ", but must be strictly between 0 and 1");
  require_positive(kappa);
}
void beta_proportion_variate(real y, real mu, real kappa) { require_probability(y); }
real beta_proportion_lpdf(real y, real mu, real kappa) { return log_beta_density(y, mu * kappa, (1 - mu) * kappa); }
real beta_proportion_lcdf(real y, real mu, real kappa) { return beta_lcdf(y | mu * kappa, (1 - mu) * kappa); }
real beta_proportion_lccdf(real y, real mu, real kappa) { return beta_lccdf(y | mu * kappa, (1 - mu) * kappa); }
real beta_proportion_rng(real mu, real kappa) { return beta_rng(mu * kappa, (1 - mu) * kappa); }

real wrap_angle(real x) { return x - 2 * pi() * floor(x / (2 * pi()) + 0.5); }

// The log mass from -pi to y, wherever mu lies. Seen from mu, that arc may hold the mode, the antimode or both, and
// the cases are arranged so that a small mass is never a difference of large ones.
real log_von_mises_below(real y, real mu, real kappa) {
  if (y <= -pi()) return negative_infinity();
  if (y >= pi()) return 0;
  real from = wrap_angle(-pi() - mu);
  real to = wrap_angle(y - mu);
  real past_from = log_von_mises_above(from < 0 ? -from : from, kappa);
  real past_to = log_von_mises_above(to < 0 ? -to : to, kappa);
  if (from >= 0 && to < 0) return log_sum_exp(past_from, past_to);
  if (from < 0 && to >= 0) return log1m_exp(log_sum_exp(past_from, past_to));
  real between = past_from > past_to ? log_diff_exp(past_from, past_to) : log_diff_exp(past_to, past_from);
  return from < to ? between : log1m_exp(between);
}
void von_mises_parameters(real mu, real kappa) {
  require_finite(mu);
  require_nonnegative(kappa);
}
void von_mises_variate(real y, real mu, real kappa) { require_finite(y); }
real von_mises_lpdf(real y, real mu, real kappa) {
  return -2 * kappa * square(sin(0.5 * (y - mu))) - log_scaled_bessel_i(0, kappa) - 1.83787706640934548356;
}
real von_mises_lcdf(real y, real mu, real kappa) { return log_von_mises_below(y, mu, kappa); }
real von_mises_lccdf(real y, real mu, real kappa) { return log_von_mises_below(-y, -mu, kappa); }
real von_mises_rng(real mu, real kappa) { return wrap_angle(mu + std_von_mises_rng(kappa)); }
