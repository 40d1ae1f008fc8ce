// Assignments that read what they write, and indexes that repeat.
data { int N, J; vector[N] y; array[N] int g; }
parameters { vector[N] v; matrix[3, 3] A; }
transformed parameters {
  vector[N] w = v;
  w[2:N] = w[1:N - 1];
  w = reverse(w) - 0.5 * w;
  w[{3, 1, 2}] = w[1:3];
  vector[J] last = rep_vector(A[1, 1], J);
  last[g] = w;
  last[g] += v;
  matrix[3, 3] B = A;
  B = B';
  B *= B;
  B[1] = B[:, 2]';
  B[{2, 3}, {3, 1}] = B[1:2, 2:3];
  B[:, 1] .*= B[:, 3];
  for (n in 2:N) w[n] += 0.3 * w[n - 1];
  for (n in 1:N - 1) w[n] -= 0.2 * w[n + 1];
  for (n in 1:N) w[n] = w[N + 1 - n] * 0.9;
}
model {
  y ~ normal(w + last[g], exp(B[2, 3]));
  to_vector(B) ~ student_t(4, 0, 1);
}
