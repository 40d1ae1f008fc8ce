// A hidden Markov model by the library's filter, by a written one, and by Viterbi's path.
data { int N; vector[N] y; }
parameters { array[3] simplex[3] move; simplex[3] start; ordered[3] mu; }
transformed parameters {
  matrix[3, 3] G;
  matrix[3, N] emit;
  for (k in 1:3) {
    G[k] = move[k]';
    for (n in 1:N) emit[k, n] = normal_lpdf(y[n] | mu[k], 0.5 * k);
  }
}
model {
  target += hmm_marginal(emit, G, start);
  vector[3] forward = log(start) + emit[:, 1];
  for (n in 2:N) {
    vector[3] before = forward;
    for (k in 1:3) forward[k] = log_sum_exp(before + log(G[:, k])) + emit[k, n];
  }
  target += 0.5 * log_sum_exp(forward);
}
generated quantities {
  matrix[3, N] smoothed = hmm_hidden_state_prob(emit, G, start);
  array[N] int path;
  {
    array[N, 3] int from;
    array[N, 3] real best = rep_array(negative_infinity(), N, 3);
    best[1] = to_array_1d(emit[:, 1]);
    for (n in 2:N) for (k in 1:3) for (j in 1:3) {
      real score = best[n - 1, j] + log(G[j, k]) + emit[k, n];
      if (score > best[n, k]) { best[n, k] = score; from[n, k] = j; }
    }
    for (k in 1:3) if (best[N, k] == max(best[N])) path[N] = k;
    for (back in 1:N - 1) path[N - back] = from[N - back + 1, path[N - back + 1]];
  }
}
