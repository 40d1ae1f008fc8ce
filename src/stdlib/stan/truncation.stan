// The log probability of an interval, from both log tails at its ends. The smaller tails keep their digits.
real log_mass_between(real below_upper, real below_lower, real above_upper, real above_lower) {
  int in_upper_tail = above_lower < below_upper;
  return log_diff_exp(in_upper_tail ? above_lower : below_upper, in_upper_tail ? above_upper : below_lower);
}
