// Distributions on the positive numbers, or above a bound.

// A log cdf at the ends of the support and beyond them; `inside` is used only between.
real below_or_end(real y, real inside) {
  return y <= 0 ? negative_infinity() : y == positive_infinity() ? 0.0 : inside;
}
real above_or_end(real y, real inside) {
  return y <= 0 ? 0.0 : y == positive_infinity() ? negative_infinity() : inside;
}

// The log of factor * y^(shape - 1) at y = 0.
real log_power_at_zero(real shape, real factor) {
  return shape == 1 ? log(factor) : shape > 1 ? negative_infinity() : positive_infinity();
}

void lognormal_parameters(real mu, real sigma) { location_scale_check(mu, sigma); }
void lognormal_variate(real y, real mu, real sigma) { require_nonnegative(y); }
real lognormal_lpdf(real y, real mu, real sigma) {
  if (is_data(y) && y == 0) return negative_infinity();
  real t = log(y);
  return -0.5 * square((t - mu) / sigma) - log(sigma) - t - 0.91893853320467274178;
}
real lognormal_lcdf(real y, real mu, real sigma) { return below_or_end(y, log_Phi((log(y) - mu) / sigma)); }
real lognormal_lccdf(real y, real mu, real sigma) { return above_or_end(y, log_Phi((mu - log(y)) / sigma)); }
real lognormal_rng(real mu, real sigma) { return exp(mu + sigma * std_normal_rng()); }

real std_exponential_rng() { return -log(std_uniform_rng()); }
void exponential_parameters(real beta) { require_positive(beta); }
void exponential_variate(real y, real beta) { require_nonnegative(y); }
real exponential_lpdf(real y, real beta) { return log(beta) - beta * y; }
real exponential_lcdf(real y, real beta) { return below_or_end(y, log1m_exp(-beta * y)); }
real exponential_lccdf(real y, real beta) { return y < 0 ? 0.0 : y == positive_infinity() ? -y : -beta * y; }
real exponential_rng(real beta) { return std_exponential_rng() / beta; }

// The plain formula sums to sufficient statistics, but cancels when the shape is huge.
real log_gamma_density(real y, real alpha, real beta) {
  if (is_data(alpha) && alpha < 1e4) return (alpha - 1) * log(y) - beta * y + alpha * log(beta) - lgamma(alpha);
  return log_gamma_kernel(alpha, beta * y) - log(y);
}
real log_inv_gamma_density(real y, real alpha, real beta) {
  if (y <= 0 || y == positive_infinity()) return negative_infinity();
  if (is_data(alpha) && alpha < 1e4) return -(alpha + 1) * log(y) - beta / y + alpha * log(beta) - lgamma(alpha);
  return log_gamma_kernel(alpha, beta / y) - log(y);
}

void gamma_parameters(real alpha, real beta) {
  require_positive(alpha);
  require_positive(beta);
}
void gamma_variate(real y, real alpha, real beta) { require_positive(y); }
real gamma_lpdf(real y, real alpha, real beta) { return log_gamma_density(y, alpha, beta); }
real gamma_lcdf(real y, real alpha, real beta) { return below_or_end(y, log_gamma_p(alpha, beta * y)); }
real gamma_lccdf(real y, real alpha, real beta) { return above_or_end(y, log_gamma_q(alpha, beta * y)); }
real gamma_rng(real alpha, real beta) { return std_gamma_rng(alpha) / beta; }

void inv_gamma_parameters(real alpha, real beta) { gamma_parameters(alpha, beta); }
void inv_gamma_variate(real y, real alpha, real beta) { require_number(y); }
real inv_gamma_lpdf(real y, real alpha, real beta) { return log_inv_gamma_density(y, alpha, beta); }
real inv_gamma_lcdf(real y, real alpha, real beta) { return below_or_end(y, log_gamma_q(alpha, beta / y)); }
real inv_gamma_lccdf(real y, real alpha, real beta) { return above_or_end(y, log_gamma_p(alpha, beta / y)); }
real inv_gamma_rng(real alpha, real beta) { return beta / std_gamma_rng(alpha); }

void chi_square_parameters(real nu) { require_positive(nu); }
void chi_square_variate(real y, real nu) { require_nonnegative(y); }
real chi_square_lpdf(real y, real nu) {
  return y == 0 ? log_power_at_zero(0.5 * nu, 0.5) : log_gamma_density(y, 0.5 * nu, 0.5);
}
real chi_square_lcdf(real y, real nu) { return gamma_lcdf(y | 0.5 * nu, 0.5); }
real chi_square_lccdf(real y, real nu) { return gamma_lccdf(y | 0.5 * nu, 0.5); }
real chi_square_rng(real nu) { return 2 * std_gamma_rng(0.5 * nu); }

void inv_chi_square_parameters(real nu) { require_positive(nu); }
void inv_chi_square_variate(real y, real nu) { require_number(y); }
real inv_chi_square_lpdf(real y, real nu) { return log_inv_gamma_density(y, 0.5 * nu, 0.5); }
real inv_chi_square_lcdf(real y, real nu) { return inv_gamma_lcdf(y | 0.5 * nu, 0.5); }
real inv_chi_square_lccdf(real y, real nu) { return inv_gamma_lccdf(y | 0.5 * nu, 0.5); }
real inv_chi_square_rng(real nu) { return 0.5 / std_gamma_rng(0.5 * nu); }

void scaled_inv_chi_square_parameters(real nu, real s) {
  require_positive(nu);
  require_positive(s);
}
void scaled_inv_chi_square_variate(real y, real nu, real s) { require_number(y); }
real scaled_inv_chi_square_lpdf(real y, real nu, real s) {
  return log_inv_gamma_density(y, 0.5 * nu, 0.5 * nu * square(s));
}
real scaled_inv_chi_square_lcdf(real y, real nu, real s) { return inv_gamma_lcdf(y | 0.5 * nu, 0.5 * nu * square(s)); }
real scaled_inv_chi_square_lccdf(real y, real nu, real s) {
  return inv_gamma_lccdf(y | 0.5 * nu, 0.5 * nu * square(s));
}
real scaled_inv_chi_square_rng(real nu, real s) { return 0.5 * nu * square(s) / std_gamma_rng(0.5 * nu); }

// log((y / sigma)^alpha)
real log_scaled_power(real y, real alpha, real sigma) { return alpha * (log(y) - log(sigma)); }

void weibull_parameters(real alpha, real sigma) {
  require_positive(alpha);
  require_positive(sigma);
}
void weibull_variate(real y, real alpha, real sigma) { require_finite(y); }
real weibull_lpdf(real y, real alpha, real sigma) {
  if (y <= 0) return y < 0 ? negative_infinity() : log_power_at_zero(alpha, 1 / sigma);
  real t = log_scaled_power(y, alpha, sigma);
  return t - exp(t) + log(alpha) - log(y);
}
real weibull_lcdf(real y, real alpha, real sigma) {
  return below_or_end(y, log_inv_cloglog(log_scaled_power(y, alpha, sigma)));
}
real weibull_lccdf(real y, real alpha, real sigma) { return above_or_end(y, -exp(log_scaled_power(y, alpha, sigma))); }
real weibull_rng(real alpha, real sigma) { return sigma * pow(std_exponential_rng(), 1 / alpha); }

void frechet_parameters(real alpha, real sigma) { weibull_parameters(alpha, sigma); }
void frechet_variate(real y, real alpha, real sigma) { require_positive(y); }
real frechet_lpdf(real y, real alpha, real sigma) {
  real t = -log_scaled_power(y, alpha, sigma);
  return t - exp(t) + log(alpha) - log(y);
}
real frechet_lcdf(real y, real alpha, real sigma) { return below_or_end(y, -exp(-log_scaled_power(y, alpha, sigma))); }
real frechet_lccdf(real y, real alpha, real sigma) {
  return above_or_end(y, log_inv_cloglog(-log_scaled_power(y, alpha, sigma)));
}
real frechet_rng(real alpha, real sigma) { return sigma * pow(std_exponential_rng(), -1 / alpha); }

void rayleigh_parameters(real sigma) { require_positive(sigma); }
void rayleigh_variate(real y, real sigma) { require_positive(y); }
real rayleigh_lpdf(real y, real sigma) { return -0.5 * square(y / sigma) - 2 * log(sigma) + log(y); }
real rayleigh_lcdf(real y, real sigma) {
  return below_or_end(y, log_inv_cloglog(log_scaled_power(y, 2, sigma) - log2()));
}
real rayleigh_lccdf(real y, real sigma) { return above_or_end(y, -0.5 * square(y / sigma)); }
real rayleigh_rng(real sigma) { return sigma * sqrt(2 * std_exponential_rng()); }

void loglogistic_parameters(real alpha, real beta) { gamma_parameters(alpha, beta); }
void loglogistic_variate(real y, real alpha, real beta) { require_positive(y); }
real loglogistic_lpdf(real y, real alpha, real beta) {
  return log_logistic_density(log_scaled_power(y, beta, alpha)) + log(beta) - log(y);
}
real loglogistic_lcdf(real y, real alpha, real beta) {
  return below_or_end(y, -log1p_exp(-log_scaled_power(y, beta, alpha)));
}
real loglogistic_lccdf(real y, real alpha, real beta) {
  return above_or_end(y, -log1p_exp(log_scaled_power(y, beta, alpha)));
}
real loglogistic_rng(real alpha, real beta) { return alpha * exp(logit(std_uniform_rng()) / beta); }

// Both Pareto families, in terms of the distance y above the bound.
real log_lomax_density(real y, real lambda, real alpha) {
  return log(alpha) - log(lambda) - (alpha + 1) * log1p(y / lambda);
}
real log_lomax_above(real y, real lambda, real alpha) {
  return y < 0 ? 0.0 : y == positive_infinity() ? negative_infinity() : -alpha * log1p(y / lambda);
}
real log_lomax_below(real y, real lambda, real alpha) { return below_or_end(y, log1m_exp(-alpha * log1p(y / lambda))); }

void pareto_parameters(real y_min, real alpha) {
  require_positive(y_min);
  require_positive(alpha);
}
void pareto_variate(real y, real y_min, real alpha) { require_number(y); }
real pareto_lpdf(real y, real y_min, real alpha) {
  return y < y_min ? negative_infinity() : log_lomax_density(y - y_min, y_min, alpha);
}
real pareto_lcdf(real y, real y_min, real alpha) { return log_lomax_below(y - y_min, y_min, alpha); }
real pareto_lccdf(real y, real y_min, real alpha) { return log_lomax_above(y - y_min, y_min, alpha); }
real pareto_rng(real y_min, real alpha) { return y_min * exp(std_exponential_rng() / alpha); }

void pareto_type_2_parameters(real mu, real lambda, real alpha) {
  require_finite(mu);
  require_positive(lambda);
  require_positive(alpha);
}
void pareto_type_2_variate(real y, real mu, real lambda, real alpha) {
  require(y >= mu, "the variate is ", y, ", but must be at least mu, which is ", mu);
}
real pareto_type_2_lpdf(real y, real mu, real lambda, real alpha) { return log_lomax_density(y - mu, lambda, alpha); }
real pareto_type_2_lcdf(real y, real mu, real lambda, real alpha) { return log_lomax_below(y - mu, lambda, alpha); }
real pareto_type_2_lccdf(real y, real mu, real lambda, real alpha) { return log_lomax_above(y - mu, lambda, alpha); }
real pareto_type_2_rng(real mu, real lambda, real alpha) { return mu + lambda * expm1(std_exponential_rng() / alpha); }
