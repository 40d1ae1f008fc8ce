// A local linear trend seen through two noisy series, with gaps.
data { int N; matrix[N, 3] X; array[N] int z; }
parameters { real<lower=0, upper=1> damping; vector<lower=0>[2] q; cov_matrix[2] R; real loading; }
transformed parameters {
  array[N] vector[2] filtered;
  real log_lik = 0;
  {
    matrix[2, 2] A = [[1, 1], [0, damping]], H = [[1, 0], [loading, 1]], P = identity_matrix(2);
    vector[2] m = zeros_vector(2);
    for (n in 1:N) {
      m = A * m;
      P = quad_form_sym(P, A') + diag_matrix(q);
      if (z[n]) {
        matrix[2, 2] S = symmetrize_from_lower_tri(H * P * H' + R), gain = P * H' / S;
        log_lik += multi_normal_lpdf(X[n, 1:2]' | H * m, S);
        m += gain * (X[n, 1:2]' - H * m);
        P = symmetrize_from_lower_tri(P - gain * H * P);
      }
      filtered[n] = m;
    }
  }
}
model { target += log_lik; }
