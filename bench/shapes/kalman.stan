// A local level, filtered over N steps.
data { int N; vector[N] series; }
parameters { real<lower=0> step, noise; }
model {
  real level = 0, variance = 4;
  step ~ lognormal(-1, 1);
  noise ~ lognormal(-1, 1);
  for (n in 1:N) {
    real total = variance + square(noise), gain = variance / total;
    series[n] ~ normal(level, sqrt(total));
    level += gain * (series[n] - level);
    variance = variance * (1 - gain) + square(step);
  }
}
