// A hidden Markov model with its N states as parameters.
data { int N; vector[N] regimes; }
parameters { ordered[2] mu; array[2] simplex[2] move; array[N] int<lower=1, upper=2> state; }
model {
  mu ~ normal(0, 3);
  for (n in 2:N) state[n] ~ categorical(move[state[n - 1]]);
  regimes ~ normal(mu[state], 1);
}
