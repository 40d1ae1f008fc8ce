// Distributions on the whole real line. 0.9189... is log(sqrt(2 pi)).

// An infinite y, as from a missing bound, must leave no NaN in the gradient.
real standardize(real y, real mu, real sigma) { return is_inf(y) ? y : (y - mu) / sigma; }

void location_scale_check(real mu, real sigma) {
  require_finite(mu);
  require_positive(sigma);
}

void std_normal_variate(real y) { require_number(y); }
real std_normal_lpdf(real y) { return -0.5 * square(y) - 0.91893853320467274178; }
real std_normal_lcdf(real y) { return log_Phi(y); }
real std_normal_lccdf(real y) { return log_Phi(-y); }

void normal_parameters(real mu, real sigma) {
  require_finite(mu);
  require_positive(sigma);
}
void normal_variate(real y, real mu, real sigma) { require_number(y); }
real normal_lpdf(real y, real mu, real sigma) {
  return -0.5 * square((y - mu) / sigma) - log(sigma) - 0.91893853320467274178;
}
real normal_lcdf(real y, real mu, real sigma) { return log_Phi(standardize(y, mu, sigma)); }
real normal_lccdf(real y, real mu, real sigma) { return log_Phi(-standardize(y, mu, sigma)); }
real normal_rng(real mu, real sigma) { return mu + sigma * std_normal_rng(); }

void student_t_parameters(real nu, real mu, real sigma) {
  require_positive(nu);
  require_finite(mu);
  require_positive(sigma);
}
void student_t_variate(real y, real nu, real mu, real sigma) { require_number(y); }
real student_t_lpdf(real y, real nu, real mu, real sigma) {
  return -0.5 * (nu + 1) * log1p(square((y - mu) / sigma) / nu) - log(sigma)
         + (log_rising_excess(0.5 * nu, 0.5) - 0.91893853320467274178);
}
real student_t_lcdf(real y, real nu, real mu, real sigma) { return log_student_below(standardize(y, mu, sigma), nu); }
real student_t_lccdf(real y, real nu, real mu, real sigma) { return log_student_below(-standardize(y, mu, sigma), nu); }
real student_t_rng(real nu, real mu, real sigma) {
  return mu + sigma * std_normal_rng() * sqrt(0.5 * nu / std_gamma_rng(0.5 * nu));
}

real log_cauchy_below(real z) {
  if (is_inf(z)) return fmin(z, 0);
  real tail = atan2(1, z < 0 ? -z : z) / pi();
  return z < 0 ? log(tail) : log1p(-tail);
}
void cauchy_parameters(real mu, real sigma) { location_scale_check(mu, sigma); }
void cauchy_variate(real y, real mu, real sigma) { require_number(y); }
real cauchy_lpdf(real y, real mu, real sigma) {
  return -log1p(square((y - mu) / sigma)) - log(sigma) - 1.14472988584940017414;
}
real cauchy_lcdf(real y, real mu, real sigma) { return log_cauchy_below(standardize(y, mu, sigma)); }
real cauchy_lccdf(real y, real mu, real sigma) { return log_cauchy_below(-standardize(y, mu, sigma)); }
real cauchy_rng(real mu, real sigma) { return mu + sigma * tan(pi() * (std_uniform_rng() - 0.5)); }

// Two exponential halves, with masses `left` and `right`, and density 2 left right at 0.
real log_laplace_below(real z, real left, real right) {
  return z < 0 ? log(left) + 2 * right * z : log1p(-right * exp(-2 * left * z));
}
real laplace_quantile(real p, real left, real right) {
  return p < left ? log(p / left) / (2 * right) : -log((1 - p) / right) / (2 * left);
}

void double_exponential_parameters(real mu, real sigma) { location_scale_check(mu, sigma); }
void double_exponential_variate(real y, real mu, real sigma) { require_finite(y); }
real double_exponential_lpdf(real y, real mu, real sigma) { return -abs(y - mu) / sigma - log(sigma) - log2(); }
real double_exponential_lcdf(real y, real mu, real sigma) {
  return log_laplace_below(standardize(y, mu, sigma), 0.5, 0.5);
}
real double_exponential_lccdf(real y, real mu, real sigma) {
  return log_laplace_below(-standardize(y, mu, sigma), 0.5, 0.5);
}
real double_exponential_rng(real mu, real sigma) { return mu + sigma * laplace_quantile(std_uniform_rng(), 0.5, 0.5); }

void skew_double_exponential_parameters(real mu, real sigma, real tau) {
  location_scale_check(mu, sigma);
  require_probability(tau);
}
void skew_double_exponential_variate(real y, real mu, real sigma, real tau) { require_number(y); }
real skew_double_exponential_lpdf(real y, real mu, real sigma, real tau) {
  return log(2 * tau * (1 - tau)) - log(sigma) - 2 * (y < mu ? 1 - tau : tau) * abs(y - mu) / sigma;
}
real skew_double_exponential_lcdf(real y, real mu, real sigma, real tau) {
  return is_inf(y) ? fmin(y, 0) : log_laplace_below((y - mu) / sigma, tau, 1 - tau);
}
real skew_double_exponential_lccdf(real y, real mu, real sigma, real tau) {
  return is_inf(y) ? fmin(-y, 0) : log_laplace_below((mu - y) / sigma, 1 - tau, tau);
}
real skew_double_exponential_rng(real mu, real sigma, real tau) {
  return mu + sigma * laplace_quantile(std_uniform_rng(), tau, 1 - tau);
}

real log_logistic_density(real z) { return z - 2 * log1p_exp(z); }
void logistic_parameters(real mu, real sigma) { location_scale_check(mu, sigma); }
void logistic_variate(real y, real mu, real sigma) { require_finite(y); }
real logistic_lpdf(real y, real mu, real sigma) { return log_logistic_density((y - mu) / sigma) - log(sigma); }
real logistic_lcdf(real y, real mu, real sigma) { return -log1p_exp(-standardize(y, mu, sigma)); }
real logistic_lccdf(real y, real mu, real sigma) { return -log1p_exp(standardize(y, mu, sigma)); }
real logistic_rng(real mu, real sigma) { return mu + sigma * logit(std_uniform_rng()); }

void gumbel_parameters(real mu, real beta) {
  require_finite(mu);
  require_positive(beta);
}
void gumbel_variate(real y, real mu, real beta) { require_number(y); }
real gumbel_lpdf(real y, real mu, real beta) {
  real t = (mu - y) / beta;
  return is_inf(y) ? negative_infinity() : t - exp(t) - log(beta);
}
real gumbel_lcdf(real y, real mu, real beta) { return -exp(-standardize(y, mu, beta)); }
real gumbel_lccdf(real y, real mu, real beta) { return log_inv_cloglog(-standardize(y, mu, beta)); }
real gumbel_rng(real mu, real beta) { return mu - beta * log(std_exponential_rng()); }

void skew_normal_parameters(real xi, real omega, real alpha) {
  require_finite(xi);
  require_positive(omega);
  require_finite(alpha);
}
void skew_normal_variate(real y, real xi, real omega, real alpha) { require_number(y); }
real skew_normal_lpdf(real y, real xi, real omega, real alpha) {
  real z = (y - xi) / omega;
  return is_inf(y) ? negative_infinity() : log_Phi(alpha * z) - 0.5 * square(z) - log(omega) - 0.22579135264472743236;
}
real skew_normal_lcdf(real y, real xi, real omega, real alpha) {
  return log_skew_normal_below(standardize(y, xi, omega), alpha);
}
real skew_normal_lccdf(real y, real xi, real omega, real alpha) {
  return log_skew_normal_below(-standardize(y, xi, omega), -alpha);
}
real skew_normal_rng(real xi, real omega, real alpha) {
  return xi + omega * (alpha * abs(std_normal_rng()) + std_normal_rng()) / hypot(1, alpha);
}

// The log chance that a standard normal variable is below z, and that adding an exponential of rate v lifts it above.
real log_lifted_past(real z, real v) {
  return z > v ? v * (0.5 * v - z) + log_Phi(z - v) : log_mills(v - z) - 0.5 * square(z) - 0.91893853320467274178;
}
void exp_mod_normal_parameters(real mu, real sigma, real lambda) {
  location_scale_check(mu, sigma);
  require_positive(lambda);
}
void exp_mod_normal_variate(real y, real mu, real sigma, real lambda) { require_number(y); }
real exp_mod_normal_lpdf(real y, real mu, real sigma, real lambda) {
  return is_inf(y) ? negative_infinity() : log(lambda) + log_lifted_past((y - mu) / sigma, lambda * sigma);
}
real exp_mod_normal_lcdf(real y, real mu, real sigma, real lambda) {
  if (is_inf(y)) return fmin(y, 0);
  real z = (y - mu) / sigma;
  real v = lambda * sigma;
  // The log share of the normal's mass that is lifted. For a small step, the midpoint rule avoids a difference.
  real lifted = v * fmax(z, 1) < 1e-4 * fmax(-z, 1) ? -v * normal_mean_excess(0.5 * v - z)
                : z < 0 ? log_mills(v - z) - log_mills(-z) : log_lifted_past(z, v) - log_Phi(z);
  return log_Phi(z) + log1m_exp(lifted);
}
real exp_mod_normal_lccdf(real y, real mu, real sigma, real lambda) {
  if (is_inf(y)) return fmin(-y, 0);
  real z = (y - mu) / sigma;
  return log_sum_exp(log_Phi(-z), log_lifted_past(z, lambda * sigma));
}
real exp_mod_normal_rng(real mu, real sigma, real lambda) {
  return mu + sigma * std_normal_rng() + std_exponential_rng() / lambda;
}
