// Nine hypotheses, weighed on N rows.
data { int N; array[N] int<lower=0, upper=1> outcome; }
parameters { int<lower=1, upper=9> tenths; }
model { for (n in 1:N) outcome[n] ~ bernoulli(tenths / 10.0); }
