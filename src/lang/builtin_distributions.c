/* Signatures of the built-in distributions, in the notation of builtins.h. */
#include "lang/builtin_table.h"

#define TAILS "_cdf _lcdf _lccdf"
#define CONTINUOUS "_lpdf _rng " TAILS
#define DISCRETE "_lpmf _rng " TAILS

#define WIENER_TAIL(rest)                                                                                              \
    "(T, T, T, T, T" rest ") -> real for T = real|vector; (T, T, T, T, T" rest                                         \
    ", data real) -> real for T = real|vector"

#define LIKELIHOOD "((vector, ...) -> real, tuple(...), "
#define COUNTS "(array[] int, array[] int, vector, "
#define DISPERSED_COUNTS COUNTS "vector, "
#define COVARIANCE "data int, (...) -> matrix, tuple(...)"
#define OPTIONS ", tuple(vector, data real, data int, data int, data int, data int)"

const BuiltinRow distribution_rows[] = {
    /* Continuous */
    {"std_normal", "_lpdf " TAILS, "(reals) -> real"},
    {"std_normal", "_rng", "() -> real"},
    {"exponential chi_square inv_chi_square rayleigh", CONTINUOUS, "(reals, reals) -> real"},
    {"normal lognormal cauchy logistic double_exponential gumbel uniform beta gamma inv_gamma scaled_inv_chi_square "
     "weibull frechet pareto von_mises",
     CONTINUOUS, "(reals, reals, reals) -> real"},
    {"beta_proportion", "_lpdf _rng _lcdf _lccdf", "(reals, reals, reals) -> real"},
    {"loglogistic", "_lpdf _rng _cdf", "(reals, reals, reals) -> real"},
    {"student_t skew_normal exp_mod_normal skew_double_exponential pareto_type_2", CONTINUOUS,
     "(reals, reals, reals, reals) -> real"},
    {"wiener", "_lpdf",
     "(reals, reals, reals, reals, reals) -> real; " WIENER_TAIL(", T") "; " WIENER_TAIL(", T, T, T")},
    {"wiener_lcdf_unnorm wiener_lccdf_unnorm", NULL, WIENER_TAIL("") "; " WIENER_TAIL(", T, T, T")},

    /* Discrete */
    {"bernoulli poisson yule_simon", DISCRETE, "(ints, reals) -> real"},
    {"bernoulli_logit poisson_log", "_lpmf _rng", "(ints, reals) -> real"},
    {"binomial", DISCRETE, "(ints, ints, reals) -> real"},
    {"binomial_logit", "_lpmf", "(ints, ints, reals) -> real"},
    {"beta_binomial", DISCRETE, "(ints, ints, reals, reals) -> real"},
    {"neg_binomial neg_binomial_2", DISCRETE, "(ints, reals, reals) -> real"},
    {"neg_binomial_2_log", "_lpmf _rng", "(ints, reals, reals) -> real"},
    {"beta_neg_binomial", DISCRETE, "(ints, reals, reals, reals) -> real"},
    {"discrete_range", DISCRETE, "(ints, ints, ints) -> real"},
    {"hypergeometric", "_lpmf _rng", "(int, int, int, int) -> real"},
    {"categorical categorical_logit", "_lpmf", "(ints, vector) -> real"},
    {"categorical categorical_logit", "_rng", "(vector) -> int"},
    {"ordered_logistic", "_lpmf", "(int, real, vector) -> real; (array[] int, vector, vector|array[] vector) -> real"},
    {"ordered_probit", "_lpmf",
     "(int, real, vector) -> real; (array[] int, real|vector, vector|array[] vector) -> real"},
    {"ordered_logistic ordered_probit", "_rng", "(real, vector) -> int"},
    {"multinomial multinomial_logit dirichlet_multinomial", "_lpmf", "(array[] int, vector) -> real"},
    {"multinomial multinomial_logit dirichlet_multinomial", "_rng", "(vector, int) -> array[] int"},

    /* Generalised linear models */
    {"normal_id_glm", "_lpdf",
     "(real|vector, matrix, real|vector, vector, real|vector) -> real; "
     "(vector, row_vector, real|vector, vector, real|vector) -> real"},
    {"bernoulli_logit_glm poisson_log_glm", "_lpmf",
     "(ints, matrix, real|vector, vector) -> real; (array[] int, row_vector, real|vector, vector) -> real"},
    {"bernoulli_logit_glm", "_rng", "(row_vector|matrix, vector, vector) -> array[] int"},
    {"binomial_logit_glm", "_lpmf",
     "(ints, ints, matrix, real, vector) -> real; (int, int, matrix, vector, vector) -> real; "
     "(array[] int, array[] int, row_vector|matrix, real|vector, vector) -> real"},
    {"neg_binomial_2_log_glm", "_lpmf",
     "(ints, matrix, real|vector, vector, real) -> real; (array[] int, row_vector, real|vector, vector, real) -> real"},
    {"categorical_logit_glm", "_lpmf", "(ints, row_vector|matrix, vector, matrix) -> real"},
    {"ordered_logistic_glm", "_lpmf", "(ints, row_vector|matrix, vector, vector) -> real"},

    /* Vectors and matrices */
    {"multi_normal multi_normal_cholesky multi_normal_prec", "_lpdf", "(vectors, vectors, matrix) -> real"},
    {"multi_normal multi_normal_cholesky", "_rng",
     "(vector|row_vector, matrix) -> vector; (array[] vector|array[] row_vector, matrix) -> array[] vector"},
    {"multi_student_t multi_student_t_cholesky", "_lpdf", "(vectors, real, vectors, matrix) -> real"},
    {"multi_student_t multi_student_t_cholesky", "_rng",
     "(real, vector|row_vector, matrix) -> vector; (real, array[] vector|array[] row_vector, matrix) -> array[] "
     "vector"},
    {"multi_gp multi_gp_cholesky", "_lpdf", "(matrix, matrix, vector) -> real"},
    {"gaussian_dlm_obs", "_lpdf", "(matrix, matrix, matrix, vector|matrix, matrix, vector, matrix) -> real"},
    {"dirichlet", "_lpdf", "(vectors, vectors) -> real"},
    {"dirichlet", "_rng", "(vector) -> vector"},
    {"lkj_corr lkj_corr_cholesky", "_lpdf", "(matrix, real) -> real"},
    {"lkj_corr lkj_corr_cholesky", "_rng", "(int, real) -> matrix"},
    {"lkj_cov", "_lpdf", "(matrix, vector, vector, real) -> real"},
    {"wishart wishart_cholesky inv_wishart inv_wishart_cholesky", "_lpdf", "(matrix, real, matrix) -> real"},
    {"wishart wishart_cholesky inv_wishart inv_wishart_cholesky", "_rng", "(real, matrix) -> matrix"},

    /* Hidden Markov models */
    {"hmm_marginal", NULL, "(matrix, matrix, vector) -> real"},
    {"hmm_latent_rng", NULL, "(matrix, matrix, vector) -> array[] int"},
    {"hmm_hidden_state_prob", NULL, "(data matrix, data matrix, data vector) -> matrix"},

    /* Embedded Laplace approximations */
    {"generate_laplace_options", NULL, "(int|vector) -> tuple(vector, real, int, int, int, int)"},
    {"laplace_marginal", NULL, LIKELIHOOD COVARIANCE ") -> real"},
    {"laplace_marginal_tol", NULL, LIKELIHOOD COVARIANCE OPTIONS ") -> real"},
    {"laplace_latent", "_rng", LIKELIHOOD COVARIANCE ") -> vector"},
    {"laplace_latent_tol", "_rng", LIKELIHOOD COVARIANCE OPTIONS ") -> vector"},
    {"laplace_marginal_bernoulli_logit laplace_marginal_poisson_log", "_lpmf", COUNTS COVARIANCE ") -> real"},
    {"laplace_marginal_tol_bernoulli_logit laplace_marginal_tol_poisson_log", "_lpmf",
     COUNTS COVARIANCE OPTIONS ") -> real"},
    {"laplace_latent_bernoulli_logit laplace_latent_poisson_log", "_rng", COUNTS COVARIANCE ") -> vector"},
    {"laplace_latent_tol_bernoulli_logit laplace_latent_tol_poisson_log", "_rng",
     COUNTS COVARIANCE OPTIONS ") -> vector"},
    {"laplace_marginal_neg_binomial_2_log", "_lpmf", DISPERSED_COUNTS COVARIANCE ") -> real"},
    {"laplace_marginal_tol_neg_binomial_2_log", "_lpmf", DISPERSED_COUNTS COVARIANCE OPTIONS ") -> real"},
    {"laplace_latent_neg_binomial_2_log", "_rng", DISPERSED_COUNTS COVARIANCE ") -> vector"},
    {"laplace_latent_tol_neg_binomial_2_log", "_rng", DISPERSED_COUNTS COVARIANCE OPTIONS ") -> vector"},
    {NULL, NULL, NULL},
};
