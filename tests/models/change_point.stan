// A change point summed out in linear time.
data { int N; array[N] int c; }
parameters { real<lower=0> early, late; }
transformed parameters {
  vector[N] joint;
  {
    vector[N + 1] before, after;
    before[1] = 0;
    after[N + 1] = 0;
    for (n in 1:N) {
      before[n + 1] = before[n] + poisson_lpmf(c[n] | early);
      after[N + 1 - n] = after[N + 2 - n] + poisson_lpmf(c[N + 1 - n] | late);
    }
    joint = head(before, N) + head(after, N) - log(N);
  }
}
model { target += log_sum_exp(joint); }
generated quantities {
  simplex[N] chance = softmax(joint);
  int median = 1;
  while (sum(chance[:median]) < 0.5) median += 1;
  real rate_before = mean(c[1:median]);
}
