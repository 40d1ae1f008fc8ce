// Paired comparisons, rankings, and statistics of sorted parameters.
data { int N, J; vector[N] y; array[N] int g, z, r; }
parameters { vector[J + 4] skill; real<lower=0> tie; }
model {
  for (n in 1:N) {
    array[3] int podium = {g[n] + 4, r[n], 1 + r[n] % 4};
    for (place in 1:2) target += log_softmax(skill[podium[place:]])[1];
    z[n] ~ bernoulli(Phi_approx(fdim(skill[podium[1]], skill[r[n]]) - fmin(tie, abs(y[n])) / 2));
  }
  vector[J + 4] sorted = sort_desc(skill);
  sorted[:3] ~ gumbel(max(y - skill[g]), tie);
  min(skill) ~ normal(skill[sort_indices_asc(skill)[2]], norm2(skill) / norm1(skill));
}
generated quantities { array[J + 4] int place; for (j in 1:J + 4) place[j] = J + 4 - rank(skill, j); }
