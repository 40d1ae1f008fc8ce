// First passage times of a Wiener diffusion at its upper boundary. The common densities are formulas, so that they run
// across lanes; src/base/wiener.c integrates the rest. A last argument that asks for a precision is not needed.

// The two series of Navarro and Fuss (2009), each cut where it is exact to rounding.
real log_wiener_density(real t, real alpha, real beta, real delta, real var_delta) {
  real u = t / square(alpha);
  real w = 1 - beta;
  real spread = 1 + square(var_delta) * t;
  real drifted = (square(var_delta * alpha * w) + delta * (2 * alpha * w - delta * t)) / (2 * spread)
                 - 0.5 * log(spread) - 2 * log(alpha);
  if (u < 0.35) {
    real near = exp(-2 * beta / u);
    real far = exp(-2 * w / u);
    real lap = near * far;
    real images = w + (w - 2) * near + (w + 2) * lap * far
                  + square(lap) * ((w - 4) * square(near) + (w + 4) * square(lap * far));
    return drifted + log(images / (u * sqrt(u))) - 0.5 * square(w) / u - 0.91893853320467274178;
  }
  real decay = -0.5 * square(pi()) * u;
  real q = exp(decay);
  real q3 = q * square(q);
  real q8 = square(q3 * q);
  real c = 2 * cos(pi() * w);
  real waves = 1 + q3 * 2 * c + q8 * 3 * (square(c) - 1) + q8 * square(q3) * q * 4 * c * (square(c) - 2);
  return drifted + decay + log(pi() * sin(pi() * w) * waves);
}

void wiener_check(real alpha, real tau, real beta, real delta, real var_delta, real var_beta, real var_tau) {
  require_positive(alpha);
  require_nonnegative(tau);
  require(beta > 0 && beta < 1, "beta is ", beta, ", but must be strictly between 0 and 1");
  require_finite(delta);
  require_nonnegative(var_delta);
  require_nonnegative(var_beta);
  require_nonnegative(var_tau);
  require(var_beta == 0 || var_beta < 2 * fmin(beta, 1 - beta), "a range of ", var_beta, " around beta, which is ",
          beta, ", must stay between 0 and 1");
}

void wiener_check_time(real y, real tau) {
  require_finite(y);
  require(y > tau, "the time is ", y, ", but must be above the non-decision time, which is ", tau);
}

real wiener_lpdf(real y, real alpha, real tau, real beta, real delta) {
  return wiener_lpdf(y | alpha, tau, beta, delta, 0);
}
real wiener_lpdf(real y, real alpha, real tau, real beta, real delta, real var_delta) {
  wiener_check(alpha, tau, beta, delta, var_delta, 0, 0);
  wiener_check_time(y, tau);
  return log_wiener_density(y - tau, alpha, beta, delta, var_delta);
}
real wiener_lpdf(real y, real alpha, real tau, real beta, real delta, real var_delta, real precision) {
  return wiener_lpdf(y | alpha, tau, beta, delta, var_delta);
}
real wiener_lpdf(real y, real alpha, real tau, real beta, real delta, real var_delta, real var_beta, real var_tau) {
  if (is_data(var_beta) && is_data(var_tau) && var_beta == 0 && var_tau == 0)
    return wiener_lpdf(y | alpha, tau, beta, delta, var_delta);
  wiener_check(alpha, tau, beta, delta, var_delta, var_beta, var_tau);
  wiener_check_time(y, tau);
  return log_passage_at(y, alpha, tau, beta, delta, var_delta, var_beta, var_tau);
}
real wiener_lpdf(real y, real alpha, real tau, real beta, real delta, real var_delta, real var_beta, real var_tau,
                 real precision) {
  return wiener_lpdf(y | alpha, tau, beta, delta, var_delta, var_beta, var_tau);
}

real wiener_lcdf_unnorm(real y, real alpha, real tau, real beta, real delta) {
  return wiener_lcdf_unnorm(y, alpha, tau, beta, delta, 0, 0, 0);
}
real wiener_lcdf_unnorm(real y, real alpha, real tau, real beta, real delta, real precision) {
  return wiener_lcdf_unnorm(y, alpha, tau, beta, delta, 0, 0, 0);
}
real wiener_lcdf_unnorm(real y, real alpha, real tau, real beta, real delta, real var_delta, real var_beta,
                        real var_tau) {
  wiener_check(alpha, tau, beta, delta, var_delta, var_beta, var_tau);
  return log_passage_before(y, alpha, tau, beta, delta, var_delta, var_beta, var_tau);
}
real wiener_lcdf_unnorm(real y, real alpha, real tau, real beta, real delta, real var_delta, real var_beta,
                        real var_tau, real precision) {
  return wiener_lcdf_unnorm(y, alpha, tau, beta, delta, var_delta, var_beta, var_tau);
}

real wiener_lccdf_unnorm(real y, real alpha, real tau, real beta, real delta) {
  return wiener_lccdf_unnorm(y, alpha, tau, beta, delta, 0, 0, 0);
}
real wiener_lccdf_unnorm(real y, real alpha, real tau, real beta, real delta, real precision) {
  return wiener_lccdf_unnorm(y, alpha, tau, beta, delta, 0, 0, 0);
}
real wiener_lccdf_unnorm(real y, real alpha, real tau, real beta, real delta, real var_delta, real var_beta,
                         real var_tau) {
  wiener_check(alpha, tau, beta, delta, var_delta, var_beta, var_tau);
  return log_passage_after(y, alpha, tau, beta, delta, var_delta, var_beta, var_tau);
}
real wiener_lccdf_unnorm(real y, real alpha, real tau, real beta, real delta, real var_delta, real var_beta,
                         real var_tau, real precision) {
  return wiener_lccdf_unnorm(y, alpha, tau, beta, delta, var_delta, var_beta, var_tau);
}
