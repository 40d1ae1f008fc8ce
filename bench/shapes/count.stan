// N discrete labels of which a survey has seen the total, which takes Gibbs steps.
data { int N; vector[N] regimes; }
parameters { real contrast; array[N] int<lower=0, upper=1> lit; }
model {
  contrast ~ normal(0, 3);
  regimes ~ normal(contrast * (to_vector(lit) - 0.5), 1);
  N %/% 2 ~ poisson(sum(lit));
}
