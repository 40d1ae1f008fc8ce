// Prices at which supply meets demand.
functions {
  vector excess(vector p, vector slope, real income) {
    return [exp(slope[1] * p[1]) + p[1] - 0.3 * p[2] - income, p[2] ^ 3 + (1 + slope[2]) * p[2] - 0.2 * p[1] - 1]';
  }
}
data { int N; vector[N] x, y; array[N] int r; }
parameters { vector<lower=0>[2] slope; vector[4] income; }
transformed parameters {
  array[4] vector[2] price;
  for (k in 1:4) price[k] = solve_newton_tol(excess, [0, 0]', 1e-13, 1e-13, 200, slope, income[k]);
}
model {
  for (n in 1:N) [x[n], y[n]] ~ normal(price[r[n]], 1);
  solve_powell_tol(excess, price[1], 1e-13, 1e-9, 1000, slope, mean(income)) ~ std_normal();
}
