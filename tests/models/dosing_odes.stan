// Repeated doses by an explicit and a stiff solver, with an unknown delay.
functions {
  vector flow(real time, vector amount, real ka, array[] real elimination) {
    return [-ka * amount[1], ka * amount[1] - elimination[1] * amount[2] / (elimination[2] + amount[2]) + exp(-time)]';
  }
}
data { int N; vector[N] t; array[N] int r; }
parameters { real<lower=0> ka, dose; array[2] real<lower=0> elimination; real<lower=0, upper=0.2> delay; }
transformed parameters {
  array[4] vector[2] first = ode_rk45_tol(flow, [dose, 0]', delay, {0.5, 1, 1.5, 2 + delay}, 1e-11, 1e-11, 100000,
                                          ka, elimination);
  array[N] vector[2] second = ode_bdf_tol(flow, first[4] + [dose, 0]', 0, to_array_1d(sort_asc(t)), 1e-11, 1e-11,
                                          100000, ka, elimination);
}
model {
  t ~ lognormal(log(first[r, 2]), 1);
  t ~ normal(second[:, 2], 1);
}
