data { int N; array[N] int<lower=0, upper=4> successes; }
parameters { vector<lower=0, upper=1>[N] chance; }
model {
  for (n in 1:N) {
    chance[n] ~ beta(2, 2);
    successes[n] ~ binomial(4, chance[n]);
  }
}
