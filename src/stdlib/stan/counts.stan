// Distributions of counts. Above 1e5 the plain formulas cancel, and the saddle-point kernels take over. Counts are
// nearly always data, so that choice costs nothing as the model runs. Sums of counts are real, and cannot overflow.

// A draw that must fit an int.
int count_from(real x) {
  require(x <= 2147483647, "the draw is too large for an int");
  return to_int(x);
}

void bernoulli_parameters(real theta) { require_probability(theta); }
void bernoulli_variate(int n, real theta) { require(n == 0 || n == 1, "the outcome is ", n, ", but must be 0 or 1"); }
real bernoulli_lpmf(int n, real theta) { return log((1.0 - n) + (2.0 * n - 1) * theta); }
real bernoulli_lcdf(int n, real theta) { return n < 0 ? negative_infinity() : n == 0 ? log1p(-theta) : 0.0; }
real bernoulli_lccdf(int n, real theta) { return n < 0 ? 0.0 : n == 0 ? log(theta) : negative_infinity(); }
int bernoulli_rng(real theta) { return std_uniform_rng() < theta; }

void bernoulli_logit_parameters(real alpha) { require_number(alpha); }
void bernoulli_logit_variate(int n, real alpha) {
  require(n == 0 || n == 1, "the outcome is ", n, ", but must be 0 or 1");
}
real bernoulli_logit_lpmf(int n, real alpha) { return -log1p_exp((1 - 2.0 * n) * alpha); }
int bernoulli_logit_rng(real alpha) { return bernoulli_rng(inv_logit(alpha)); }

real log_binomial_mass(real n, real N, real theta) {
  if (n > 1e5 && N - n > 1e5) return log_beta_kernel(n, N - n, theta, 1 - theta) + log(1 / n + 1 / (N - n));
  return multiply_or_zero(n, log(theta)) + multiply_or_zero(N - n, log1p(-theta)) + log_choose(N, n);
}

void binomial_parameters(int N, real theta) {
  require_nonnegative(N);
  require_probability(theta);
}
void binomial_variate(int n, int N, real theta) {
  require(n >= 0 && n <= N, "the number of successes is ", n, ", but must be between 0 and the ", N, " trials");
}
real binomial_lpmf(int n, int N, real theta) { return log_binomial_mass(n, N, theta); }
real binomial_lcdf(int n, int N, real theta) {
  return n < 0 ? negative_infinity() : n >= N ? 0.0 : log_inc_beta(1.0 * N - n, n + 1.0, 1 - theta, theta);
}
real binomial_lccdf(int n, int N, real theta) {
  return n < 0 ? 0.0 : n >= N ? negative_infinity() : log_inc_beta(n + 1.0, 1.0 * N - n, theta, 1 - theta);
}
int binomial_rng(int N, real theta) { return successes_rng(N, theta); }

void binomial_logit_parameters(int N, real alpha) {
  require_nonnegative(N);
  require_finite(alpha);
}
void binomial_logit_variate(int n, int N, real alpha) { binomial_variate(n, N, alpha); }
real binomial_logit_lpmf(int n, int N, real alpha) {
  if (N <= 1e5) return n * alpha - N * log1p_exp(alpha) + log_choose(N, n);
  real m = N - n;
  real log_p = -log1p_exp(-alpha);
  real log_q = -log1p_exp(alpha);
  if (n <= 1e5 || m <= 1e5) return n * log_p + m * log_q + log_choose(N, n);
  return log_beta_kernel_at_logs(n, m, log_p + log1p(m / n), log_q + log1p(n / m)) + log(1 / m + 1.0 / n);
}
int binomial_logit_rng(int N, real alpha) { return successes_rng(N, inv_logit(alpha)); }

void beta_binomial_parameters(int N, real alpha, real beta) {
  require_nonnegative(N);
  gamma_parameters(alpha, beta);
}
real beta_binomial_lpmf(int n, int N, real alpha, real beta) {
  if (n < 0 || n > N) return negative_infinity();
  real m = 1.0 * N - n;
  real total = alpha + beta;
  if (N > 1e4)
    return log_beta_overlap(alpha, beta, n + 1.0, m + 1)
           + log((total + N) / (alpha + n) * ((total + N + 1) / (beta + m))) - log1p(N);
  return log_rising_excess(alpha, n) + log_rising_excess(beta, m) - log_rising_excess(total, N)
         + n * log(alpha / total) + m * log(beta / total) + log_choose(N, n);
}
// At most n succeed when the chance is below the (n + 1)th smallest of N uniform numbers.
real beta_binomial_lcdf(int n, int N, real alpha, real beta) {
  return n < 0 ? negative_infinity() : n >= N ? 0.0 : log_beta_below(alpha, beta, n + 1.0, 1.0 * N - n);
}
real beta_binomial_lccdf(int n, int N, real alpha, real beta) {
  return n < 0 ? 0.0 : n >= N ? negative_infinity() : log_beta_below(n + 1.0, 1.0 * N - n, alpha, beta);
}
int beta_binomial_rng(int N, real alpha, real beta) { return successes_rng(N, beta_rng(alpha, beta)); }

void hypergeometric_parameters(int N, int a, int b) {
  require_nonnegative(a);
  require_nonnegative(b);
  require(N >= 0 && N - b <= a, "cannot draw ", N, " of ", a, " successes and ", b, " failures");
}
void hypergeometric_variate(int n, int N, int a, int b) {
  require(n >= 0 && n <= a && n <= N && n >= N - b, n, " successes are impossible in ", N, " draws from ", a,
          " successes and ", b, " failures");
}
// Any chance would do in the three binomials, and this one makes them largest.
real hypergeometric_lpmf(int n, int N, int a, int b) {
  real total = 1.0 * a + b;
  real p = N / fmax(total, 1);
  return log_binomial_mass(n, a, p) + log_binomial_mass(N - n, b, p) - log_binomial_mass(N, total, p);
}
int hypergeometric_rng(int N, int a, int b) { return urn_rng(N, a, b); }

void discrete_range_parameters(int l, int u) {
  require(l <= u, "the lower bound is ", l, ", but must not be above the upper bound, which is ", u);
}
real discrete_range_lpmf(int n, int l, int u) { return n < l || n > u ? negative_infinity() : -log(u + 1.0 - l); }
real discrete_range_lcdf(int n, int l, int u) { return log_uniform_below(n, l - 1.0, u); }
real discrete_range_lccdf(int n, int l, int u) { return log_uniform_below(-1.0 * n, -1.0 * u, 1.0 - l); }
int discrete_range_rng(int l, int u) { return to_int(l + floor((u + 1.0 - l) * std_uniform_rng())); }

void poisson_parameters(real lambda) { require_nonnegative(lambda); }
void poisson_variate(int n, real lambda) { require_nonnegative(n); }
real poisson_lpmf(int n, real lambda) {
  if (n > 1e5) return log_gamma_kernel(n, lambda) - log(n);
  return multiply_or_zero(n, log(lambda)) - lambda - lgamma(n + 1.0);
}
real poisson_lcdf(int n, real lambda) { return n < 0 ? negative_infinity() : log_gamma_q(n + 1.0, lambda); }
real poisson_lccdf(int n, real lambda) { return n < 0 ? 0.0 : log_gamma_p(n + 1.0, lambda); }
int poisson_rng(real lambda) { return count_from(arrivals_rng(lambda)); }

void poisson_log_parameters(real alpha) { require_number(alpha); }
void poisson_log_variate(int n, real alpha) { require_nonnegative(n); }
real poisson_log_lpmf(int n, real alpha) {
  if (n <= 1e5) return multiply_or_zero(n, alpha) - exp(alpha) - lgamma(n + 1.0);
  real t = alpha - log(n);
  return n * (t - expm1(t)) + log_gamma_kernel(n, n) - log(n);
}
int poisson_log_rng(real alpha) { return count_from(arrivals_rng(exp(alpha))); }

// The mean is odds * phi. The terms tend to the Poisson's one by one as phi grows.
real log_neg_binomial_mass(real n, real phi, real log_mean, real log1p_odds) {
  if (n > 1e5) {
    real s = log1p(n / phi) - log1p_odds;
    return log_beta_kernel_at_logs(phi, n, s, s + log_mean - log(n)) - log(n);
  }
  return multiply_or_zero(n, log_mean) - (n + phi) * log1p_odds + log_rising_excess(phi, n) - lgamma(n + 1);
}

void neg_binomial_parameters(real alpha, real beta) { gamma_parameters(alpha, beta); }
void neg_binomial_variate(int n, real alpha, real beta) { require_nonnegative(n); }
real neg_binomial_lpmf(int n, real alpha, real beta) {
  return log_neg_binomial_mass(n, alpha, log(alpha / beta), log1p(1 / beta));
}
real neg_binomial_lcdf(int n, real alpha, real beta) {
  return n < 0 ? negative_infinity() : log_inc_beta(alpha, n + 1.0, beta, 1);
}
real neg_binomial_lccdf(int n, real alpha, real beta) { return n < 0 ? 0.0 : log_inc_beta(n + 1.0, alpha, 1, beta); }
int neg_binomial_rng(real alpha, real beta) { return count_from(arrivals_rng(std_gamma_rng(alpha) / beta)); }

void neg_binomial_2_parameters(real mu, real phi) {
  require_positive(mu);
  require_positive(phi);
}
void neg_binomial_2_variate(int n, real mu, real phi) { require_nonnegative(n); }
real neg_binomial_2_lpmf(int n, real mu, real phi) { return log_neg_binomial_mass(n, phi, log(mu), log1p(mu / phi)); }
real neg_binomial_2_lcdf(int n, real mu, real phi) {
  return n < 0 ? negative_infinity() : log_inc_beta(phi, n + 1.0, phi, mu);
}
real neg_binomial_2_lccdf(int n, real mu, real phi) { return n < 0 ? 0.0 : log_inc_beta(n + 1.0, phi, mu, phi); }
int neg_binomial_2_rng(real mu, real phi) { return count_from(arrivals_rng(std_gamma_rng(phi) / phi * mu)); }

void neg_binomial_2_log_parameters(real eta, real phi) {
  require_finite(eta);
  require_positive(phi);
}
void neg_binomial_2_log_variate(int n, real eta, real phi) { require_nonnegative(n); }
real neg_binomial_2_log_lpmf(int n, real eta, real phi) {
  return log_neg_binomial_mass(n, phi, eta, log1p_exp(eta - log(phi)));
}
int neg_binomial_2_log_rng(real eta, real phi) { return count_from(arrivals_rng(std_gamma_rng(phi) / phi * exp(eta))); }

void beta_neg_binomial_parameters(real r, real alpha, real beta) {
  require_positive(r);
  gamma_parameters(alpha, beta);
}
void beta_neg_binomial_variate(int n, real r, real alpha, real beta) { require_nonnegative(n); }
real beta_neg_binomial_lpmf(int n, real r, real alpha, real beta) {
  return log_beta_overlap(alpha, beta, r, n + 1.0) + log((alpha + beta + r + n) / (beta + n) / (r + n));
}
// There are more than n failures when the chance of success is below a beta(r, n + 1) variable.
real beta_neg_binomial_lcdf(int n, real r, real alpha, real beta) {
  return n < 0 ? negative_infinity() : log_beta_below(r, n + 1.0, alpha, beta);
}
real beta_neg_binomial_lccdf(int n, real r, real alpha, real beta) {
  return n < 0 ? 0.0 : log_beta_below(alpha, beta, r, n + 1.0);
}
int beta_neg_binomial_rng(real r, real alpha, real beta) {
  return count_from(arrivals_rng(exp(log_std_gamma_rng(r) - beta_log_odds_rng(alpha, beta))));
}

void yule_simon_parameters(real alpha) { require_positive(alpha); }
void yule_simon_variate(int n, real alpha) { require_positive(n); }
real yule_simon_lpmf(int n, real alpha) { return log(alpha) + lbeta(n, alpha + 1); }
real yule_simon_lcdf(int n, real alpha) { return n < 1 ? negative_infinity() : log_beta_below(1, n, alpha, 1); }
real yule_simon_lccdf(int n, real alpha) { return n < 1 ? 0.0 : log(n) + lbeta(n, alpha + 1); }
// A geometric number of trials, whose chance has an exponential logarithm.
int yule_simon_rng(real alpha) {
  return count_from(1 + floor(-std_exponential_rng() / log1m_exp(-std_exponential_rng() / alpha)));
}
