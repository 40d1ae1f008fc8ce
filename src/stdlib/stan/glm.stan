// Generalised linear models: the plain families of x * beta + alpha, which the engine fuses as it would the user's.

real normal_id_glm_lpdf(vector y, matrix x, vector alpha, vector beta, vector sigma) {
  return normal_lpdf(y | x * beta + alpha, sigma);
}
real normal_id_glm_lpdf(vector y, row_vector x, vector alpha, vector beta, vector sigma) {
  return normal_lpdf(y | x * beta + alpha, sigma);
}

real bernoulli_logit_glm_lpmf(array[] int y, matrix x, vector alpha, vector beta) {
  return bernoulli_logit_lpmf(y | x * beta + alpha);
}
real bernoulli_logit_glm_lpmf(array[] int y, row_vector x, vector alpha, vector beta) {
  return bernoulli_logit_lpmf(y | x * beta + alpha);
}
array[] int bernoulli_logit_glm_rng(matrix x, vector alpha, vector beta) {
  return bernoulli_logit_rng(to_array_1d(x * beta + alpha));
}
array[] int bernoulli_logit_glm_rng(row_vector x, vector alpha, vector beta) {
  return bernoulli_logit_rng(to_array_1d(x * beta + alpha));
}

real binomial_logit_glm_lpmf(array[] int y, array[] int N, matrix x, vector alpha, vector beta) {
  return binomial_logit_lpmf(y | N, x * beta + alpha);
}
real binomial_logit_glm_lpmf(array[] int y, array[] int N, row_vector x, vector alpha, vector beta) {
  return binomial_logit_lpmf(y | N, x * beta + alpha);
}

real poisson_log_glm_lpmf(array[] int y, matrix x, vector alpha, vector beta) {
  return poisson_log_lpmf(y | x * beta + alpha);
}
real poisson_log_glm_lpmf(array[] int y, row_vector x, vector alpha, vector beta) {
  return poisson_log_lpmf(y | x * beta + alpha);
}

real neg_binomial_2_log_glm_lpmf(array[] int y, matrix x, vector alpha, vector beta, real phi) {
  return neg_binomial_2_log_lpmf(y | x * beta + alpha, phi);
}
real neg_binomial_2_log_glm_lpmf(array[] int y, row_vector x, vector alpha, vector beta, real phi) {
  return neg_binomial_2_log_lpmf(y | x * beta + alpha, phi);
}

real ordered_logistic_glm_lpmf(int y, matrix x, vector beta, vector c) {
  return ordered_logistic_lpmf(rep_array(y, rows(x)) | x * beta, c);
}
real ordered_logistic_glm_lpmf(array[] int y, matrix x, vector beta, vector c) {
  return ordered_logistic_lpmf(y | x * beta, c);
}
real ordered_logistic_glm_lpmf(array[] int y, row_vector x, vector beta, vector c) {
  return ordered_logistic_lpmf(y | x * beta, c);
}

real categorical_logit_glm_lpmf(int y, matrix x, vector alpha, matrix beta) {
  return categorical_logit_glm_lpmf(rep_array(y, rows(x)) | x, alpha, beta);
}
vector categorical_logit_glm_lpmf(array[] int y, matrix x, vector alpha, matrix beta) {
  require_same_size(size(y), rows(x));
  require_same_size(at_least_one(rows(alpha)), cols(beta));
  require_category(y, rows(alpha));
  matrix[rows(x), cols(beta)] eta = x * beta + rep_matrix(alpha', rows(x));
  return at_columns(eta, y) - rows_log_sum_exp(eta);
}
real categorical_logit_glm_lpmf(array[] int y, row_vector x, vector alpha, matrix beta) {
  return categorical_logit_lpmf(y | (x * beta)' + alpha);
}
