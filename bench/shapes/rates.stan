// N conjugate chances.
data { int N; array[N] int<lower=0, upper=4> successes; }
parameters { vector<lower=0, upper=1>[N] chance; }
model {
  chance ~ beta(2, 2);
  successes ~ binomial(4, chance);
}
