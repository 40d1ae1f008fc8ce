// N pixels that resemble their neighbours, which takes Gibbs steps.
data { int N; vector[N] regimes; }
parameters { real contrast; array[N %/% 50, 50] int<lower=0, upper=1> lit; }
model {
  contrast ~ normal(0, 3);
  for (i in 2:N %/% 50)
    for (j in 2:50) {
      target += 0.3 * ((lit[i, j] == lit[i - 1, j]) + (lit[i, j] == lit[i, j - 1]));
      regimes[50 * (i - 1) + j] ~ normal(contrast * (lit[i, j] - 0.5), 1);
    }
}
