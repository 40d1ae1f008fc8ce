// Constants and elementary functions of scalars.

real pi() { return 3.14159265358979323846; }
real e() { return 2.71828182845904523536; }
real sqrt2() { return 1.41421356237309504880; }
real log2() { return 0.69314718055994530942; }
real log10() { return 2.30258509299404568402; }
real not_a_number() { return 0.0 / 0.0; }
real positive_infinity() { return 1.0 / 0.0; }
real negative_infinity() { return -1.0 / 0.0; }
real machine_precision() { return 2.220446049250313e-16; }

int is_nan(real x) { return x != x; }
int is_inf(real x) { return abs(x) == positive_infinity(); }
int int_step(real x) { return x > 0; }
real step(real x) { return x < 0 ? 0.0 : 1.0; }
real fdim(real x, real y) { return x <= y ? 0.0 : x - y; }
real fma(real x, real y, real z) { return x * y + z; }

real inv(real x) { return 1 / x; }
real inv_sqrt(real x) { return 1 / sqrt(x); }
real inv_square(real x) { return 1 / square(x); }
real exp2(real x) { return pow(2.0, x); }

// Whole powers of the base must come out whole, which log(x) / log(base) does not promise.
real log2(real x) { return exact_log2(x); }
real log10(real x) { return exact_log10(x); }

real tanh(real x) {
  real side = x < 0 ? 1.0 : -1.0;
  real fall = expm1(2 * side * x);
  return side * fall / (2 + fall);
}

real log1m(real x) { return log1p(-x); }
real lmultiply(real x, real y) { return x == 0 && y == 0 ? 0.0 : x * log(y); }
real log1m_exp(real x) { return x > -0.693 ? log(-expm1(x)) : log1p(-exp(x)); }
real log_diff_exp(real x, real y) { return y == negative_infinity() ? x : x + log1m_exp(y - x); }

real log_mix(real theta, real lp1, real lp2) {
  require_probability(theta);
  return log_sum_exp(log(theta) + lp1, log1p(-theta) + lp2);
}

real logit(real p) { return log(p / (1 - p)); }
real log_inv_logit(real x) { return -log1p_exp(-x); }
real log1m_inv_logit(real x) { return -log1p_exp(x); }
real log_inv_logit_diff(real x, real y) { return log1m_exp(y - x) - log1p_exp(-x) - log1p_exp(y); }

// The cap keeps an overflow out of the gradient.
real inv_cloglog(real x) { return x > 700 ? 1.0 : -expm1(-exp(x)); }
real log_inv_cloglog(real x) { return x < -40 ? x : x > 700 ? 0.0 : log1m_exp(-exp(x)); }

real Phi_approx(real x) { return inv_logit(x * (1.5976 + 0.07056 * square(x))); }

real binary_log_loss(int y, real y_hat) {
  require(y == 0 || y == 1, "the outcome is ", y, ", but must be 0 or 1");
  return y ? -log(y_hat) : -log1p(-y_hat);
}
