// Scalar transforms: bounds, offsets and multipliers. An infinite bound is no bound.

real lower_bound_jacobian(real y, real lb) {
  if (lb == negative_infinity()) return y;
  jacobian += y;
  return lb + exp(y);
}
real lower_bound_unconstrain(real x, real lb) {
  require(x >= lb, "the value is ", x, ", but must be at least ", lb);
  return lb == negative_infinity() ? x : log(x - lb);
}

real upper_bound_jacobian(real y, real ub) {
  if (ub == positive_infinity()) return y;
  jacobian += y;
  return ub - exp(y);
}
real upper_bound_unconstrain(real x, real ub) {
  require(x <= ub, "the value is ", x, ", but must be at most ", ub);
  return ub == positive_infinity() ? x : log(ub - x);
}

real lower_upper_bound_jacobian(real y, real lb, real ub) {
  require(lb < ub, "the lower bound is ", lb, ", but must be less than the upper bound, ", ub);
  if (lb == negative_infinity()) return upper_bound_jacobian(y, ub);
  if (ub == positive_infinity()) return lower_bound_jacobian(y, lb);
  jacobian += log(ub - lb) + y - 2 * log1p_exp(y);
  return lb + (ub - lb) * inv_logit(y);
}
real lower_upper_bound_unconstrain(real x, real lb, real ub) {
  if (lb == negative_infinity()) return upper_bound_unconstrain(x, ub);
  if (ub == positive_infinity()) return lower_bound_unconstrain(x, lb);
  return lower_bound_unconstrain(x, lb) - upper_bound_unconstrain(x, ub);
}

real offset_multiplier_jacobian(real y, real shift, real scale) {
  require_finite(shift);
  require_positive(scale);
  jacobian += log(scale);
  return shift + scale * y;
}
real offset_multiplier_unconstrain(real x, real shift, real scale) {
  require_finite(shift);
  require_positive(scale);
  return (x - shift) / scale;
}

real lower_bound_constrain(real y, real lb) { return without_jacobian("lower_bound_jacobian", y, lb); }
real upper_bound_constrain(real y, real ub) { return without_jacobian("upper_bound_jacobian", y, ub); }
real lower_upper_bound_constrain(real y, real lb, real ub) {
  return without_jacobian("lower_upper_bound_jacobian", y, lb, ub);
}
real offset_multiplier_constrain(real y, real shift, real scale) {
  return without_jacobian("offset_multiplier_jacobian", y, shift, scale);
}
