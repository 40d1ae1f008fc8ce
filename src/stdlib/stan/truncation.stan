// The log probability of an interval, from both log tails at its ends. The smaller tails keep their digits.
real log_mass_between(real below_upper, real below_lower, real above_upper, real above_lower) {
  int in_upper_tail = above_lower < below_upper;
  return log_diff_exp(in_upper_tail ? above_lower : below_upper, in_upper_tail ? above_upper : below_lower);
}

// The standard normal quantile within an interval, mirrored into the lower tail, whose logarithm keeps its digits.
real std_normal_between(real lower_end, real upper_end, real log_u) {
  int mirrored = lower_end > -upper_end;
  real below = log_Phi(mirrored ? -upper_end : lower_end);
  real above = log_Phi(mirrored ? -lower_end : upper_end);
  real z = normal_log_quantile(log_sum_exp(below + log1m_exp(log_u), above + log_u));
  return mirrored ? -z : z;
}
