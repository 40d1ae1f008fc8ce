// Branches, early returns, break and continue that depend on parameters.
functions {
  real huber(real e, real k) {
    if (abs(e) < k) return e ^ 2 / 2;
    return k * (abs(e) - k / 2);
  }
  int bracket(real u, vector edges) {
    for (k in 1:size(edges)) if (u < edges[k]) return k;
    return size(edges) + 1;
  }
}
data { int N; vector[N] x, y, t; }
parameters { ordered[3] edges; vector[4] level; real<lower=0> k; }
transformed parameters {
  real spent = 0;
  for (n in 1:N) {
    if (x[n] < edges[1]) continue;
    spent += k * t[n];
    if (spent > N / 3.0) break;
  }
}
model {
  for (n in 1:N) {
    target += -huber(y[n] - level[bracket(x[n], edges)], k);
    if (x[n] > edges[2] && log(x[n] - edges[2]) < 0) y[n] ~ normal(sqrt(x[n] - edges[2]), k);
    else if (x[n] < edges[1] || y[n] > level[1]) target += level[2];
  }
  spent ~ normal(0, N);
}
generated quantities {
  array[4] int tally = rep_array(0, 4);
  for (u in x) tally[bracket(u, edges)] += 1;
}
