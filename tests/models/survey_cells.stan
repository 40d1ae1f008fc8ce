// Poststratification over a table with three dimensions, reshaped in each order.
data { int N, J; array[N] int g, r, z, c; }
transformed data {
  array[J, 4, 2] int people = rep_array(1, J, 4, 2);
  for (n in 1:N) people[g[n], r[n], z[n] + 1] += c[n];
}
parameters { array[J] matrix[4, 2] cell; row_vector[4] age; }
transformed parameters {
  array[J] vector[4] first = cell[:, :, 1];
  matrix[J, 4] by_row = to_matrix(to_array_1d(to_matrix(rep_array(age, J)) .* exp(rep_matrix(first[J]', J))), J, 4, 0);
  array[2] matrix[2, 2] corner = cell[{J, 1}, 2:3, {2, 1}];
}
model {
  for (n in 1:N) (c[n] > 1) ~ bernoulli_logit(cell[g[n]][r[n]][z[n] + 1] + age[r[n]] + by_row[g[n], r[n]]);
  for (table in cell) for (value in table) value ~ normal(determinant(corner[1]), 2);
  to_vector(diag_post_multiply(by_row, age) - rep_matrix(age, J)) ~ normal(sub_col(corner[2], 1, 2, 2)[2], 3);
}
generated quantities {
  real support = 0;
  int total = sum(to_array_1d(people));
  for (j in 1:J) support += sum(to_matrix(people[j]) .* inv_logit(cell[j] + rep_matrix(age', 2))) / total;
}
