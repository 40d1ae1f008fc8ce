// Overloads and recursion, on data and on parameters.
functions {
  real basis(real u, int k, int degree) {
    if (degree == 0) return k <= u && u < k + 1;
    return ((u - k) * basis(u, k, degree - 1) + (k + degree + 1 - u) * basis(u, k + 1, degree - 1)) / degree;
  }
  real total(vector v) { int n = size(v); return n == 1 ? v[1] : total(head(v, n %/% 2)) + total(v[n %/% 2 + 1:]); }
  real total(int k) { return k + 0.5; }
  real total(real u) { return -u; }
  real total(array[] vector vs) { return size(vs) ? total(vs[1]) + total(vs[2:]) : 0; }
}
data { int N; vector[N] y, t; }
parameters { vector[6] weight; real<lower=0, upper=1> shift; }
transformed parameters {
  vector[N] curve = zeros_vector(N);
  for (n in 1:N) for (k in 1:6) curve[n] += weight[k] * basis(t[n] + shift, k - 2, 2);
}
model {
  y ~ normal(curve, 1);
  total({weight, 2 * weight}) ~ normal(total(1) + total(shift), 3);
  total(curve) ~ cauchy(0, 1);
}
