// The gamma function's relatives and other special functions, in forms that stay accurate for huge arguments.

// What Stirling's formula leaves out of lgamma(x).
real stirling_error(real x) {
  if (x < 30) return lgamma(x) - (x - 0.5) * log(x) + x - 0.91893853320467274178;
  real t = 1 / x;
  real r = square(t);
  return t * (1.0 / 12 - r * (1.0 / 360 - r * (1.0 / 1260 - r * (1.0 / 1680))));
}

// lgamma(x + n) - lgamma(x) - n log(x), which tends to 0 as x grows. For n >= 0.
real log_rising_excess(real x, real n) {
  if (x < 1000) return lgamma(x + n) - lgamma(x) - n * log(x);
  real t = n / x;
  return (x + n - 0.5) * log1p(t) - n - t / (12 * (x + n));
}

// For x and x + n positive.
real lgamma_difference(real x, real n) {
  return x < 1000 || x + n < 1000 ? lgamma(x + n) - lgamma(x) : log_rising_excess(x, n) + n * log(x);
}

// log(r) - (r - 1). Rounding in r cancels between the two terms, so a huge factor in front does no harm.
real log_below_tangent(real r) { return log(r) - (r - 1); }

// log(x^a exp(-x) / Gamma(a)), in the saddle-point form of Loader (2000).
real log_gamma_kernel(real a, real x) {
  return a * log_below_tangent(x / a) + (0.5 * log(a) - stirling_error(a) - 0.91893853320467274178);
}

// The greatest value of log(x^a y^b / B(a, b)) for x + y = 1, which it takes at x = a / (a + b).
real log_beta_peak(real a, real b) {
  return 0.5 * log(a / (a + b) * b) - stirling_error(a) - stirling_error(b) + stirling_error(a + b)
         - 0.91893853320467274178;
}

// Its value elsewhere.
real log_beta_kernel(real a, real b, real x, real y) {
  return a * log_below_tangent(x * ((a + b) / a)) + b * log_below_tangent(y * ((a + b) / b)) + log_beta_peak(a, b);
}

// The same, from the logarithms of x and y over their values at the peak.
real log_beta_kernel_at_logs(real a, real b, real s, real t) {
  return a * (s - expm1(s)) + b * (t - expm1(t)) + log_beta_peak(a, b);
}

// count * log_below_tangent(expected / count). The excess, expected - count, is known better than that difference.
real log_cell_share(real count, real expected, real excess) {
  return count * (excess > -0.5 * count ? log1p(excess / count) : log(expected / count)) - excess;
}

// log(B(a + c, b + d) / (B(a, b) B(c, d))). Its large terms are the deviance of a two-by-two table.
real log_beta_overlap(real a, real b, real c, real d) {
  real n = a + b + c + d;
  real excess = b * (c / n) - a * (d / n);
  real x = (a + c) / n;
  real y = (b + d) / n;
  return log_cell_share(a, (a + b) * x, excess) + log_cell_share(b, (a + b) * y, -excess)
         + log_cell_share(c, (c + d) * x, -excess) + log_cell_share(d, (c + d) * y, excess)
         + log_beta_peak(a, b) + log_beta_peak(c, d) - log_beta_peak(a + c, b + d);
}

// The log probability that a beta(a, b) variable is below an independent beta(c, d) one.
real log_beta_below(real a, real b, real c, real d) {
  int rare = a * d > b * c;
  real log_p = log_beta_overlap(a, b, c, d)
               + log_beta_below_series(rare ? a : c, rare ? b : d, rare ? c : a, rare ? d : b);
  return rare ? log_p : log1m_exp(log_p);
}

real lbeta(real a, real b) {
  require(!(a < 0 || b < 0), "the arguments are ", a, " and ", b, ", but must not be negative");
  real small = a < b ? a : b;
  real large = a < b ? b : a;
  return large == positive_infinity() ? -large : lgamma(small) - lgamma_difference(large, small);
}

real beta(real a, real b) { return exp(lbeta(a, b)); }

// lchoose without its check.
real log_choose(real n, real k) {
  if (n < 1000) return lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1);
  real few = k < n - k ? k : n - k;
  return lgamma_difference(n - few + 1, few) - lgamma(few + 1);
}

real lchoose(real n, real k) {
  require(!(n < -1 || k < -1 || k > n + 1), "cannot choose ", k, " of ", n);
  return n == -1 && k == 0 ? 0.0 : log_choose(n, k);
}

int choose(int n, int k) {
  require(n >= 0 && k >= 0, "the arguments are ", n, " and ", k, ", but must not be negative");
  if (k > n) return 0;
  // With 17 or more on both sides, the ways overflow already.
  real few = fmin(fmin(k, n - k), 17);
  real ways = round(stepped_product(n, few, -1) / tgamma(few + 1));
  require(ways <= 2147483647, "the ways to choose ", k, " of ", n, " are too many for an int; use lchoose");
  return to_int(ways);
}

real rising_factorial(real x, int n) {
  require_nonnegative(n);
  return stepped_product(x, n, 1);
}

real falling_factorial(real x, int n) {
  require_nonnegative(n);
  return stepped_product(x, n, -1);
}

real log_rising_factorial(real x, real n) {
  require_positive(x);
  return lgamma_difference(x, n);
}

real log_falling_factorial(real x, real n) {
  require_positive(x);
  return -lgamma_difference(x + 1, -n);
}

real gamma_p(real a, real x) {
  require_positive(a);
  require(!(x < 0), "the second argument is ", x, ", but must not be negative");
  if (x == 0) return a == 1 ? x : 0.0;
  return exp(log_gamma_p(a, x));
}

real gamma_q(real a, real x) {
  require_positive(a);
  require(!(x < 0), "the second argument is ", x, ", but must not be negative");
  return x == positive_infinity() ? 0.0 : exp(log_gamma_q(a, x));
}

real inc_beta(real a, real b, real x) {
  require_positive(a);
  require_positive(b);
  require_probability(x);
  if (x == 0) return a == 1 ? b * x : 0.0;
  return exp(log_inc_beta(a, b, x, 1 - x));
}

real inv_inc_beta(real a, real b, real p) {
  require_positive(a);
  require_positive(b);
  require_probability(p);
  return beta_quantile(a, b, p);
}

real inv_Phi(real p) {
  require_probability(p);
  return normal_quantile(p);
}

real std_normal_qf(real p) { return inv_Phi(p); }

real std_normal_log_qf(real log_p) {
  require(!(log_p > 0), "the log probability is ", log_p, ", but must not be positive");
  return normal_log_quantile(log_p);
}

// The time grows with the order.
int bessel_order(int v) {
  require(abs(v) <= 100000, "the order is ", v, ", but the limit is 100000");
  return v;
}
real bessel_first_kind(int v, real x) { return bessel_j(bessel_order(v), x); }
real bessel_second_kind(int v, real x) { return bessel_y(bessel_order(v), x); }
real modified_bessel_first_kind(int v, real x) { return bessel_i(bessel_order(v), x); }
real modified_bessel_second_kind(int v, real x) { return bessel_k(bessel_order(v), x); }

real log_modified_bessel_first_kind(real v, real z) {
  require_nonnegative(v);
  require(!(z < 0), "the second argument is ", z, ", but must not be negative");
  if (z == positive_infinity()) return z;
  // Near 0, adding z would cancel.
  return v == 0 && z < 1e-4 && is_data(v) ? square(z) / 4 * (1 - square(z) / 16) : log_scaled_bessel_i(v, z) + z;
}

real hypergeometric_1F0(real a, real z) {
  require(abs(z) < 1, "z is ", z, ", but must be between -1 and 1");
  return exp(-a * log1p(-z));
}
