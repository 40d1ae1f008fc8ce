// Returns whose variance follows a GARCH(1, 1) recurrence, with heavy-tailed shocks.
data {
  int<lower=1> T;
  vector[T] r;
}
parameters {
  real drift;
  real<lower=0> baseline;
  real<lower=0, upper=1> persistence, news_share;
  real<lower=2> nu;
}
model {
  vector[T] v;
  v[1] = 1;
  for (t in 2:T) {
    v[t] = baseline + persistence * (news_share * square(r[t - 1] - drift) + (1 - news_share) * v[t - 1]);
  }
  drift ~ normal(0, 1);
  baseline ~ normal(0, 1);
  persistence ~ beta(5, 2);
  news_share ~ beta(2, 5);
  nu ~ gamma(2, 0.1);
  r ~ student_t(nu, drift, sqrt(v));
}
