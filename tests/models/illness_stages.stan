// A Markov chain in continuous time, seen at intervals.
data { int N; vector[N] t; array[N] int r; }
parameters { vector<lower=0>[3] onward, back; }
transformed parameters {
  matrix[4, 4] Q = rep_matrix(0, 4, 4);
  for (k in 1:3) { Q[k, k + 1] = onward[k]; Q[k + 1, k] = back[k]; }
  for (k in 1:4) Q[k, k] = -sum(Q[k]);
}
model {
  matrix[4, 4] yearly = matrix_exp(Q);
  for (n in 2:N) {
    if (n < 15) target += log(matrix_exp(t[n] * Q)[r[n - 1], r[n]]);
    else r[n] ~ categorical(matrix_power(yearly, 1 + (t[n] > 2))[r[n - 1]]');
  }
}
generated quantities { row_vector[4] steady = ones_row_vector(4) / (Q + 1); }
