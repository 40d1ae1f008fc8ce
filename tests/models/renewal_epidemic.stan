// Infections by the renewal equation, with a weekly random walk and delayed reports.
data { int N; array[N] int c; }
transformed data { int weeks = to_int(ceil(N / 7.0)), span = min(N, 18); }
parameters { vector[weeks] step_size; real<lower=0> seed, delay; simplex[7] weekday; }
transformed parameters {
  vector[N] infections = rep_vector(seed, N), reports;
  {
    vector[weeks] R = exp(0.1 * cumulative_sum(step_size));
    vector[span] gap;
    for (s in 1:span) gap[s] = exponential_cdf(s + 1 | 1 / delay) - exponential_cdf(s | 1 / delay);
    gap = reverse(gap / sum(gap));
    for (n in 2:N) {
      int reach = min(n - 1, span);
      real pressure = R[(n - 1) %/% 7 + 1] * dot_product(infections[n - reach:n - 1], tail(gap, reach));
      infections[n] = 0.1 + 50 * -expm1(-pressure / 50);
    }
    for (n in 1:N) reports[n] = 7 * weekday[n % 7 + 1] * mean(infections[max(1, n - 3):n]);
  }
}
model { c ~ neg_binomial_2(reports, inv_square(delay)); }
