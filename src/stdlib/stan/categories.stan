// Distributions over categories, their counts and their probabilities.

void require_category(int y, int K) { require(y >= 1 && y <= K, "the outcome is ", y, ", but must be from 1 to ", K); }
vector tally(array[] int y, int K) { return sum_by(rep_vector(1, size(y)), y, K); }

// For weights that need not sum to 1.
int draw_weighted(vector weights) {
  vector[rows(weights)] totals = cumulative_sum(weights);
  return 1 + count_below(head(totals, rows(totals) - 1), std_uniform_rng() * totals[rows(totals)]);
}
// Minus infinity rules a category out.
void require_logits(vector beta) {
  require(rows(beta) > 0, "there are no categories");
  require_number(beta);
  if (is_data(beta)) require(!is_inf(max(beta)), "the largest of the logits is ", max(beta), ", but must be finite");
}
// The sum of the log probabilities of many outcomes.
real sum_at(vector log_theta, array[] int y) {
  require_category(y, rows(log_theta));
  // Discrete parameters keep a term each, so that they can be summed out one by one.
  if (!is_data(y)) return sum(log_theta[y]);
  return sum(multiply_or_zero(tally(y, rows(log_theta)), log_theta));
}

void categorical_parameters(vector theta) { simplex_check(theta); }
real categorical_lpmf(int y, vector theta) {
  require_category(y, rows(theta));
  return log(theta[y]);
}
real categorical_lpmf(array[] int y, vector theta) { return sum_at(log(theta), y); }
int categorical_rng(vector theta) { return draw_weighted(theta); }

void categorical_logit_parameters(vector beta) { require_logits(beta); }
real categorical_logit_lpmf(int y, vector beta) {
  require_category(y, rows(beta));
  return beta[y] - log_sum_exp(beta);
}
real categorical_logit_lpmf(array[] int y, vector beta) { return sum_at(log_softmax(beta), y); }
int categorical_logit_rng(vector beta) { return draw_weighted(softmax(beta)); }

real log_arrangements(vector counts, int K) {
  require(rows(counts) == K, "there are ", rows(counts), " counts, but ", K, " categories");
  require_nonnegative(counts);
  return lgamma(sum(counts) + 1) - sum(lgamma(counts + 1));
}
// Each count is a binomial share of what is left.
array[] int draw_counts(vector weights, int N) {
  require_nonnegative(N);
  int K = rows(weights);
  vector[K] remaining = reverse(cumulative_sum(reverse(weights)));
  array[K] int counts;
  int left = N;
  for (k in 1:K) {
    counts[k] = k == K ? left : binomial_rng(left, weights[k] > 0 ? weights[k] / remaining[k] : 0.0);
    left -= counts[k];
  }
  return counts;
}

real multinomial_lpmf(array[] int y, vector theta) {
  simplex_check(theta);
  return log_arrangements(y, rows(theta)) + sum(multiply_or_zero(to_vector(y), log(theta)));
}
array[] int multinomial_rng(vector theta, int N) {
  simplex_check(theta);
  return draw_counts(theta, N);
}
real multinomial_logit_lpmf(array[] int y, vector beta) {
  require_logits(beta);
  return log_arrangements(y, rows(beta)) + sum(multiply_or_zero(to_vector(y), log_softmax(beta)));
}
array[] int multinomial_logit_rng(vector beta, int N) {
  require_logits(beta);
  return draw_counts(softmax(beta), N);
}

void dirichlet_parameters(vector alpha) { require_positive(alpha); }
void dirichlet_parameters(array[] vector alpha) { require_positive(alpha); }
real log_dirichlet(matrix theta, matrix alpha) {
  require_same_size(rows(theta), rows(alpha));
  require_same_size(cols(theta), cols(alpha));
  return sum(multiply_or_zero(alpha - 1, log(theta))) + sum(lgamma(columns_sum(alpha))) - sum(lgamma(alpha));
}
real dirichlet_lpdf(vector theta, vector alpha) {
  simplex_check(theta);
  return log_dirichlet(to_columns(theta), to_columns(alpha));
}
real dirichlet_lpdf(array[] vector theta, vector alpha) {
  column_stochastic_matrix_check(to_columns(theta));
  if (size(theta) == 0) return 0;
  require_same_size(rows(theta), rows(alpha));
  return sum(multiply_or_zero(alpha - 1, rows_sum(log(to_columns(theta)))))
         + size(theta) * (lgamma(sum(alpha)) - sum(lgamma(alpha)));
}
real dirichlet_lpdf(array[] vector theta, array[] vector alpha) {
  column_stochastic_matrix_check(to_columns(theta));
  return log_dirichlet(to_columns(theta), to_columns(alpha));
}
// A gamma draw of small shape underflows, so its log comes from one of shape alpha + 1.
real draw_log_gamma(real alpha) { return log(gamma_rng(alpha + 1, 1)) + log(std_uniform_rng()) / alpha; }
vector dirichlet_rng(vector alpha) { return softmax(draw_log_gamma(alpha)); }

real dirichlet_multinomial_lpmf(array[] int y, vector alpha) {
  require_positive(alpha);
  return log_arrangements(y, at_least_one(rows(alpha))) + sum(log_rising_factorial(alpha, to_vector(y)))
         - log_rising_factorial(sum(alpha), sum(to_vector(y)));
}
array[] int dirichlet_multinomial_rng(vector alpha, int N) { return draw_counts(dirichlet_rng(alpha), N); }

// The ordinal families give the chance that eta plus noise lies between two cut points.
real logistic_between(real eta, real low, real high) {
  if (is_data(low) && low == negative_infinity()) return -log1p_exp(eta - high);
  if (is_data(high) && high == positive_infinity()) return -log1p_exp(low - eta);
  return log1m_exp(low - high) - log1p_exp(low - eta) - log1p_exp(eta - high);
}
real normal_between(real eta, real low, real high) { return log_Phi_between(low - eta, high - eta); }
vector lower_cuts(vector c) { return append_row(negative_infinity(), c); }
vector upper_cuts(vector c) { return append_row(c, positive_infinity()); }
// Outcome n has row n of the result's two columns, the cut points around it.
matrix cuts_around(array[] int y, array[] vector c) {
  require_same_size(size(y), size(c));
  require_category(y, rows(c) + 1);
  matrix[size(y), rows(c)] cuts = to_columns(c)';
  if (rows(c) > 1) require_increasing(cuts[:, 1:rows(c) - 1], cuts[:, 2:rows(c)]);
  vector[size(y)] ends = rep_vector(positive_infinity(), size(y));
  return append_col(at_columns(append_col(-ends, cuts), y), at_columns(append_col(cuts, ends), y));
}
// Element y[n] of each row n.
vector at_columns(matrix A, array[] int y) {
  return to_vector(A)[to_int(to_array_1d(to_vector(count_to(rows(A))) + rows(A) * (to_vector(y) - 1)))];
}
void require_ordinal(array[] int y, vector eta, vector c) {
  require_category(y, rows(c) + 1);
  require_finite(eta);
  require_finite(c);
  ordered_check(c);
}

real ordered_logistic_lpmf(int y, real eta, vector c) {
  require_ordinal(y, eta, c);
  return logistic_between(eta, lower_cuts(c)[y], upper_cuts(c)[y]);
}
// The term without eta is worked out once for each category.
real ordered_logistic_lpmf(array[] int y, vector eta, vector c) {
  require_ordinal(y, eta, c);
  return -sum(log1p_exp(lower_cuts(c)[y] - eta) + log1p_exp(eta - upper_cuts(c)[y]))
         + sum_at(log1m_exp(lower_cuts(c) - upper_cuts(c)), y);
}
vector ordered_logistic_lpmf(array[] int y, vector eta, array[] vector c) {
  require_finite(eta);
  matrix[size(y), 2] around = cuts_around(y, c);
  return logistic_between(eta, col(around, 1), col(around, 2));
}
int ordered_logistic_rng(real eta, vector c) {
  require_ordinal(1, eta, c);
  return 1 + count_below(c, logistic_rng(eta, 1));
}

vector ordered_probit_lpmf(array[] int y, vector eta, vector c) {
  require_ordinal(y, eta, c);
  return normal_between(eta, lower_cuts(c)[y], upper_cuts(c)[y]);
}
vector ordered_probit_lpmf(array[] int y, vector eta, array[] vector c) {
  require_finite(eta);
  matrix[size(y), 2] around = cuts_around(y, c);
  return normal_between(eta, col(around, 1), col(around, 2));
}
int ordered_probit_rng(real eta, vector c) {
  require_ordinal(1, eta, c);
  return 1 + count_below(c, normal_rng(eta, 1));
}
