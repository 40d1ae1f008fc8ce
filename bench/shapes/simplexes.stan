// N / 2 simplexes, with two free values each.
data { int N; array[N] int<lower=1, upper=3> category; }
parameters { array[N %/% 2] simplex[3] share; }
model {
  share ~ dirichlet([2, 2, 2]');
  for (n in 1:N) category[n] ~ categorical(share[(n + 1) %/% 2]);
}
