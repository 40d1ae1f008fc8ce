// A density whose normalising constant, and a hazard whose total, need quadrature.
functions {
  real bump(real u, real complement, array[] real theta, array[] real reals, array[] int ints) {
    return exp(-theta[1] * u ^ 2 - theta[2] * log1p(u ^ 2));
  }
}
data { int N; vector[N] y, t; }
transformed data { array[0] real reals; array[0] int ints; }
parameters { array[2] real<lower=0> theta; real<upper=-2> left; }
transformed parameters { real mass = integrate_1d(bump, left, positive_infinity(), theta, reals, ints, 1e-10); }
model {
  for (n in 1:N) target += log(bump(y[n], 0, theta, reals, ints) / mass);
  for (n in 1:min(N, 14)) target += -integrate_1d(bump, 0, t[n] * theta[2], theta, reals, ints, 1e-10);
}
