// Special containers, and summaries of containers.

array[] int count_to(int n) { return cumulative_sum(rep_array(1, n)); }
matrix row_numbers(int M, int N) { return rep_matrix(to_vector(count_to(M)), N); }
matrix column_numbers(int M, int N) { return rep_matrix(to_row_vector(count_to(N)), M); }

array[] int zeros_int_array(int n) { return rep_array(0, n); }
array[] real zeros_array(int n) { return rep_array(0.0, n); }
vector zeros_vector(int n) { return rep_vector(0, n); }
row_vector zeros_row_vector(int n) { return rep_row_vector(0, n); }
array[] int ones_int_array(int n) { return rep_array(1, n); }
array[] real ones_array(int n) { return rep_array(1.0, n); }
vector ones_vector(int n) { return rep_vector(1, n); }
row_vector ones_row_vector(int n) { return rep_row_vector(1, n); }
vector uniform_simplex(int n) { return rep_vector(1.0 / at_least_one(n), n); }
matrix identity_matrix(int n) { return diag_matrix(rep_vector(1, n)); }

void require_index(int index, int size) {
  require(index >= 1 && index <= size, "an index is ", index, ", but must be from 1 to ", size);
}
void require_same_size(int a, int b) { require(a == b, "the sizes ", a, " and ", b, " must match"); }

int is_same(int a, int b) { return a == b; }
array[] int one_hot_int_array(int n, int k) {
  require_index(k, at_least_one(n));
  return is_same(count_to(n), k);
}
vector one_hot_vector(int n, int k) { return to_vector(one_hot_int_array(n, k)); }
row_vector one_hot_row_vector(int n, int k) { return one_hot_vector(n, k)'; }
array[] real one_hot_array(int n, int k) { return to_array_1d(one_hot_vector(n, k)); }

void require_ends(int n, real low, real high) {
  require(n >= 0, "the size is ", n, ", but must not be negative");
  if (n == 0) return;
  require_finite(low);
  require_finite(high);
  require(low <= high, "the upper end is ", high, ", but must be at least the lower end, ", low);
}
vector linspaced_vector(int n, real low, real high) {
  require_ends(n, low, high);
  if (n <= 1) return rep_vector(high, n);
  return append_row(low + (to_vector(count_to(n - 1)) - 1) * ((high - low) / (n - 1)), high);
}
row_vector linspaced_row_vector(int n, real low, real high) { return linspaced_vector(n, low, high)'; }
array[] real linspaced_array(int n, real low, real high) { return to_array_1d(linspaced_vector(n, low, high)); }
// Steps are equal, so the last value may fall short; with more places than values, each value is repeated.
array[] int linspaced_int_array(int n, int low, int high) {
  require_ends(n, low, high);
  if (n <= 1) return rep_array(high, n);
  real span = 1.0 * high - low;
  vector[n] steps = to_vector(count_to(n)) - 1;
  return to_int(to_array_1d(low + (span + 1 < n ? floor(steps / floor((n + span) / (span + 1)))
                                                : steps * floor(span / (n - 1)))));
}

real variance(vector x) { return dot_self(x - mean(x)) / max(rows(x) - 1, 1); }
real variance(matrix x) { return variance(to_vector(x)); }
real sd(vector x) { return length_from_square(variance(x)); }
real sd(matrix x) { return sd(to_vector(x)); }

// A length of zero has the derivative zero.
real length_from_square(real squared) { return squared == 0 ? 0.0 : sqrt(squared); }
real norm1(vector x) { return sum(abs(x)); }
real norm2(vector x) { return length_from_square(dot_self(x)); }
real squared_distance(real x, real y) { return square(x - y); }
real squared_distance(vector x, vector y) { return dot_self(x - y); }
real distance(real x, real y) { return abs(x - y); }
real distance(vector x, vector y) { return norm2(x - y); }

vector log_softmax(vector x) { return x - log_sum_exp(x); }

real log_mix(vector theta, vector lp) {
  require_probability(theta);
  return log_sum_exp(log(theta) + lp);
}
real log_mix(vector theta, array[] vector lp) {
  require_probability(theta);
  if (size(lp) == 0) return 0;
  require_same_size(at_least_one(rows(theta)), rows(lp));
  return sum(rows_log_sum_exp(rep_matrix(log(theta)', size(lp)) + to_columns(lp)'));
}

int rank(vector x, int s) {
  require_index(s, rows(x));
  return count_below(x, x[s]);
}

// Hyndman and Fan's (1996) seventh definition.
real quantile(vector x, real p) { return quantile(x, {p})[1]; }
array[] real quantile(vector x, array[] real p) {
  require_probability(p);
  require(rows(x) > 0, "there are no values");
  vector[rows(x)] sorted = sort_asc(x);
  vector[size(p)] place = 1 + (rows(x) - 1) * to_vector(p);
  return to_array_1d(part_way(sorted[to_int(to_array_1d(place))], sorted[to_int(to_array_1d(ceil(place)))],
                              place - floor(place)));
}
real part_way(real from, real to, real share) { return from == to ? from : (1 - share) * from + share * to; }

real hypergeometric_pFq(vector a, vector b, real z) {
  require_finite(a);
  require_finite(b);
  require_finite(z);
  real total = hypergeometric_series(a, b, z);
  require(!is_nan(total), "the series diverges at ", z, ", or cancels too much to be summed");
  return total;
}
real hypergeometric_3F2(vector a, vector b, real z) {
  require(rows(a) == 3 && rows(b) == 2, "there are ", rows(a), " and ", rows(b), " parameters, but must be 3 and 2");
  return hypergeometric_pFq(a, b, z);
}
