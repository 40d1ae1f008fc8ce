/* Signatures of the built-in functions other than distributions, in the notation of builtins.h. */
#include "lang/builtin_table.h"

#define LINES "vector|row_vector"
#define DENSE "vector|row_vector|matrix"
#define REAL_KINDS "real|vector|row_vector|matrix"
#define ALL_KINDS "int|" REAL_KINDS
#define TWIN ", also complex"

#define UNARY "(array[*] int) -> array[*] real; (array[*] T) -> array[*] T for T = " REAL_KINDS
#define PAIRS                                                                                                          \
    "(array[*] T, array[*] T|real) -> array[*] T for T = " REAL_KINDS "; "                                             \
    "(real, array[*] T) -> array[*] T for T = " REAL_KINDS
#define BINARY "(int, int) -> real; " PAIRS
#define WITH_ORDER                                                                                                     \
    "(array[*] T, int) -> array[*] T for T = " REAL_KINDS "; (real|array[*] real, array[*] int) -> array[*] real; "    \
    "(array[*] T, array[*,] int) -> array[*] T for T = " LINES                                                         \
    "; (array[*] matrix, array[*,,] int) -> array[*] matrix"
#define INT_PAIRS "(array[*] int, array[*] int|int) -> array[*] int; (int, array[*] int) -> array[*] int"
#define REDUCTION "(" DENSE "|array[] real) -> real"
#define TRANSFORM "_constrain _jacobian _unconstrain"

#define OLD_DATA "data array[] real, data array[] int"
#define OLD_ODE                                                                                                        \
    "((real, array[] real, array[] real, " OLD_DATA ") -> array[] real, "                                              \
    "array[] real, real, array[] real, array[] real, " OLD_DATA
#define OLD_SOLVER "((vector, vector, " OLD_DATA ") -> vector, vector, vector, " OLD_DATA
#define INTEGRAL "((real, real, array[] real, " OLD_DATA ") -> real, real, real, array[] real, " OLD_DATA
#define ODE "((real, vector, ...) -> vector, vector, real, array[] real, "
#define DAE "((real, vector, vector, ...) -> vector, vector, vector, data real, data array[] real, "
#define TOLERANCES "data real, data real, data int, "

const BuiltinRow function_rows[] = {
    /* Operators */
    {"add subtract elt_multiply elt_divide", NULL,
     "(int, int) -> int; (T, T|real) -> T for T = " REAL_KINDS TWIN "; (real, T) -> T for T = " DENSE TWIN},
    {"multiply", NULL,
     "(int, int) -> int; (T, real) -> T for T = " REAL_KINDS TWIN "; (real, T) -> T for T = " DENSE TWIN
     "; (row_vector, vector) -> real" TWIN "; (vector, row_vector) -> matrix" TWIN
     "; (row_vector, matrix) -> row_vector" TWIN "; (matrix, T) -> T for T = vector|matrix" TWIN},
    {"divide", NULL,
     "(int, int) -> int; (T, real) -> T for T = " REAL_KINDS TWIN "; (real, T) -> T for T = " DENSE TWIN},
    {"minus", NULL, "(array[*] T) -> array[*] T for T = " ALL_KINDS TWIN},
    {"plus", NULL, "(T) -> T for T = " ALL_KINDS "|complex"},
    {"pow", NULL,
     "(int, int) -> real; (array[*] T, array[*] T|real) -> array[*] T for T = " REAL_KINDS TWIN
     "; (real, array[*] T) -> array[*] T for T = " REAL_KINDS TWIN},
    {"modulus logical_and logical_or", NULL, "(int, int) -> int"},
    {"logical_eq logical_neq", NULL, "(int|real, int|real) -> int; (complex, real|complex) -> int"},
    {"logical_gt logical_gte logical_lt logical_lte", NULL, "(int|real, int|real) -> int"},
    {"logical_negation", NULL, "(int) -> int"},
    {"transpose", NULL, "(vector) -> row_vector" TWIN "; (row_vector) -> vector" TWIN "; (matrix) -> matrix" TWIN},

    /* Scalars, and functions applied to each element */
    {"e pi sqrt2 machine_precision negative_infinity positive_infinity not_a_number", NULL, "() -> real"},
    {"exp log sqrt sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh", NULL, UNARY "; (complex) -> complex"},
    {"square cbrt inv inv_sqrt inv_square exp2 expm1 log1p log1m log1p_exp log1m_exp logit inv_logit log_inv_logit "
     "log1m_inv_logit inv_cloglog ceil floor round trunc erf erfc inv_erfc Phi Phi_approx inv_Phi std_normal_qf "
     "std_normal_log_qf lgamma tgamma digamma trigamma lambert_w0 lambert_wm1",
     NULL, UNARY},
    {"log2", NULL, "() -> real; " UNARY},
    {"log10", NULL, "() -> real; " UNARY "; (complex) -> complex"},
    {"abs", NULL,
     "(array[*] T) -> array[*] T for T = " ALL_KINDS "; (array[*] complex T) -> array[*] T for T = " REAL_KINDS},
    {"atan2 hypot fdim fmax fmin fmod beta lbeta lchoose lmultiply log_diff_exp log_inv_logit_diff "
     "log_falling_factorial log_rising_factorial log_modified_bessel_first_kind",
     NULL, BINARY},
    {"gamma_p gamma_q owens_t", NULL, PAIRS},
    {"log_sum_exp", NULL, REDUCTION "; " BINARY},
    {"bessel_first_kind bessel_second_kind modified_bessel_first_kind modified_bessel_second_kind binary_log_loss "
     "lmgamma",
     NULL,
     "(int, array[*] T) -> array[*] T for T = " REAL_KINDS "; (array[*] int, real|array[*] real) -> array[*] real; "
     "(array[*,] int, array[*] T) -> array[*] T for T = " LINES
     "; (array[*,,] int, array[*] matrix) -> array[*] matrix"},
    {"ldexp", NULL, WITH_ORDER},
    {"falling_factorial rising_factorial", NULL, INT_PAIRS "; " WITH_ORDER},
    {"choose", NULL, INT_PAIRS},
    {"fma", NULL,
     "(T, T|real, T|real) -> T for T = " REAL_KINDS "; (real, T, T|real) -> T for T = " DENSE
     "; (real, real, T) -> T for T = " DENSE},
    {"step", NULL, "(real) -> real"},
    {"int_step", NULL, "(int|real) -> int"},
    {"is_inf is_nan", NULL, "(real) -> int"},
    {"to_int", NULL, "(data array[*] int|array[*] real) -> array[*] int"},
    {"inc_beta inv_inc_beta", NULL, "(real, real, real) -> real"},
    {"hypergeometric_1F0", NULL, "(real, real) -> real"},
    {"hypergeometric_2F1", NULL, "(real, real, real, real) -> real"},
    {"hypergeometric_3F2 hypergeometric_pFq", NULL, "(" LINES "|array[] real, " LINES "|array[] real, real) -> real"},
    {"log_mix", NULL, "(real, real, real) -> real; (" LINES "|array[] real, vectors|array[] real) -> real"},

    /* Complex numbers */
    {"to_complex", NULL,
     "() -> complex; (real) -> complex; (array[*] T, array[*] T|real) -> array[*] complex T for T = " REAL_KINDS
     "; (real, array[*] T) -> array[*] complex T for T = " REAL_KINDS},
    {"get_real get_imag", NULL, "(array[*] complex T) -> array[*] T for T = " REAL_KINDS},
    {"conj", NULL, "(array[*] complex T) -> array[*] complex T for T = " REAL_KINDS},
    {"arg norm", NULL, "(complex) -> real"},
    {"proj", NULL, "(complex) -> complex"},
    {"polar", NULL, "(real, real) -> complex"},
    {"fft inv_fft", NULL, "(complex_vector) -> complex_vector"},
    {"fft2 inv_fft2", NULL, "(complex_matrix) -> complex_matrix"},

    /* Sizes and reductions */
    {"size", NULL, "(array[*] T) -> int for T = " ALL_KINDS TWIN},
    {"dims", NULL, "(array[*] T) -> array[] int for T = " ALL_KINDS TWIN},
    {"num_elements", NULL, "(" DENSE ") -> int" TWIN "; (array[*,] T) -> int for T = " ALL_KINDS TWIN},
    {"rows cols", NULL, "(" DENSE ") -> int" TWIN},
    {"sum prod", NULL, "(array[] int) -> int; " REDUCTION TWIN},
    {"min max", NULL, "(int, int) -> int; (array[] int) -> int; " REDUCTION},
    {"mean sd variance", NULL, REDUCTION},
    {"norm1 norm2", NULL, "(" LINES "|array[] real) -> real"},
    {"quantile", NULL,
     "(data " LINES "|array[] real, data real) -> real; (data " LINES
     "|array[] real, data array[] real) -> array[] real"},
    {"distance", NULL, "(" LINES ", " LINES ") -> real"},
    {"squared_distance", NULL, "(real, real) -> real; (" LINES ", " LINES ") -> real"},
    {"dot_product", NULL, "(" LINES ", " LINES ") -> real" TWIN "; (array[] real, array[] real) -> real" TWIN},
    {"dot_self", NULL, "(" LINES ") -> real" TWIN},
    {"columns_dot_product", NULL, "(T, T) -> row_vector for T = " DENSE TWIN},
    {"rows_dot_product", NULL, "(T, T) -> vector for T = " DENSE TWIN},
    {"columns_dot_self", NULL, "(" DENSE ") -> row_vector" TWIN},
    {"rows_dot_self", NULL, "(" DENSE ") -> vector" TWIN},
    {"cumulative_sum", NULL, "(T) -> T for T = " LINES TWIN "; (array[] T) -> array[] T for T = int|real|complex"},
    {"softmax log_softmax", NULL, "(vector) -> vector"},

    /* Building containers */
    {"rep_array", NULL,
     "(array[*] T, int) -> array[*,] T for T = " ALL_KINDS TWIN
     "; (array[*] T, int, int) -> array[*,,] T for T = " ALL_KINDS TWIN
     "; (array[*] T, int, int, int) -> array[*,,,] T for T = " ALL_KINDS TWIN},
    {"rep_vector", NULL, "(real, int) -> vector" TWIN},
    {"rep_row_vector", NULL, "(real, int) -> row_vector" TWIN},
    {"rep_matrix", NULL, "(real, int, int) -> matrix" TWIN "; (" LINES ", int) -> matrix" TWIN},
    {"ones_array zeros_array", NULL, "(int) -> array[] real"},
    {"ones_int_array zeros_int_array", NULL, "(int) -> array[] int"},
    {"ones_vector zeros_vector uniform_simplex", NULL, "(int) -> vector"},
    {"ones_row_vector zeros_row_vector", NULL, "(int) -> row_vector"},
    {"one_hot_array", NULL, "(int, int) -> array[] real"},
    {"one_hot_int_array", NULL, "(int, int) -> array[] int"},
    {"one_hot_vector", NULL, "(int, int) -> vector"},
    {"one_hot_row_vector", NULL, "(int, int) -> row_vector"},
    {"linspaced_array", NULL, "(data int, data real, data real) -> array[] real"},
    {"linspaced_int_array", NULL, "(data int, data int, data int) -> array[] int"},
    {"linspaced_vector", NULL, "(data int, data real, data real) -> vector"},
    {"linspaced_row_vector", NULL, "(data int, data real, data real) -> row_vector"},
    {"identity_matrix", NULL, "(int) -> matrix"},
    {"diag_matrix", NULL, "(vector) -> matrix" TWIN},
    {"append_array", NULL, "(array[*,] T, array[*,] T) -> array[*,] T for T = " ALL_KINDS TWIN},
    {"append_row", NULL,
     "(vector, vector|real) -> vector" TWIN "; (real, vector) -> vector" TWIN
     "; (row_vector|matrix, row_vector|matrix) -> matrix" TWIN},
    {"append_col", NULL,
     "(row_vector, row_vector|real) -> row_vector" TWIN "; (real, row_vector) -> row_vector" TWIN
     "; (vector|matrix, vector|matrix) -> matrix" TWIN},
    {"to_vector", NULL, "(" DENSE "|array[] real) -> vector" TWIN "; (array[] int) -> vector"},
    {"to_row_vector", NULL, "(" DENSE "|array[] real) -> row_vector" TWIN "; (array[] int) -> row_vector"},
    {"to_matrix", NULL,
     "(" DENSE "|array[] row_vector|array[,] real) -> matrix" TWIN "; (array[,] int) -> matrix; (" DENSE
     "|array[] real, int, int) -> matrix" TWIN "; (" DENSE "|array[] real, int, int, int) -> matrix" TWIN},
    {"to_array_1d", NULL, "(" DENSE ") -> array[] real" TWIN "; (array[*,] T) -> array[] T for T = int|real"},
    {"to_array_2d", NULL, "(matrix) -> array[,] real" TWIN},

    /* Parts and order */
    {"head tail", NULL,
     "(T, int) -> T for T = " LINES TWIN "; (array[*,] T, int) -> array[*,] T for T = " ALL_KINDS TWIN},
    {"segment", NULL,
     "(T, int, int) -> T for T = " LINES TWIN "; (array[*,] T, int, int) -> array[*,] T for T = " ALL_KINDS TWIN},
    {"reverse", NULL, "(T) -> T for T = " LINES TWIN "; (array[*,] T) -> array[*,] T for T = " ALL_KINDS TWIN},
    {"block", NULL, "(matrix, int, int, int, int) -> matrix" TWIN},
    {"col", NULL, "(matrix, int) -> vector" TWIN},
    {"row", NULL, "(matrix, int) -> row_vector" TWIN},
    {"sub_col", NULL, "(matrix, int, int, int) -> vector" TWIN},
    {"sub_row", NULL, "(matrix, int, int, int) -> row_vector" TWIN},
    {"diagonal eigenvalues_sym", NULL, "(matrix) -> vector" TWIN},
    {"sort_asc sort_desc", NULL, "(T) -> T for T = " LINES "; (array[] T) -> array[] T for T = int|real"},
    {"sort_indices_asc sort_indices_desc", NULL, "(" LINES "|array[] int|array[] real) -> array[] int"},
    {"rank", NULL, "(" LINES "|array[] int|array[] real, int) -> int"},

    /* Linear algebra */
    {"cholesky_decompose chol2inv inverse inverse_spd generalized_inverse crossprod tcrossprod matrix_exp "
     "multiply_lower_tri_self_transpose qr_Q qr_R qr_thin_Q qr_thin_R",
     NULL, "(matrix) -> matrix"},
    {"eigenvectors_sym svd_U svd_V symmetrize_from_lower_tri", NULL, "(matrix) -> matrix" TWIN},
    {"determinant log_determinant log_determinant_spd", NULL, "(matrix) -> real"},
    {"trace", NULL, "(matrix) -> real" TWIN},
    {"trace_dot", NULL, "(matrix, matrix) -> real"},
    {"trace_quad_form", NULL, "(matrix, vector|matrix) -> real"},
    {"trace_gen_quad_form", NULL, "(matrix, matrix, matrix) -> real"},
    {"quad_form quad_form_sym", NULL, "(matrix, vector) -> real; (matrix, matrix) -> matrix"},
    {"quad_form_diag", NULL, "(matrix, " LINES ") -> matrix"},
    {"add_diag", NULL, "(matrix, real|" LINES ") -> matrix" TWIN},
    {"diag_pre_multiply", NULL, "(" LINES ", matrix) -> matrix" TWIN},
    {"diag_post_multiply", NULL, "(matrix, " LINES ") -> matrix" TWIN},
    {"mdivide_left mdivide_left_spd mdivide_left_tri_low", NULL, "(matrix, T) -> T for T = vector|matrix"},
    {"mdivide_right", NULL, "(T, matrix) -> T for T = row_vector|matrix" TWIN},
    {"mdivide_right_spd mdivide_right_tri_low", NULL, "(T, matrix) -> T for T = row_vector|matrix"},
    {"matrix_power", NULL, "(matrix, int) -> matrix"},
    {"matrix_exp_multiply", NULL, "(matrix, matrix) -> matrix"},
    {"scale_matrix_exp_multiply", NULL, "(real, matrix, matrix) -> matrix"},
    {"qr qr_thin", NULL, "(matrix) -> tuple(matrix, matrix)"},
    {"svd", NULL,
     "(matrix) -> tuple(matrix, vector, matrix); (complex_matrix) -> tuple(complex_matrix, vector, complex_matrix)"},
    {"singular_values", NULL, "(matrix|complex_matrix) -> vector"},
    {"eigenvalues", NULL, "(matrix|complex_matrix) -> complex_vector"},
    {"eigenvectors complex_schur_decompose_t complex_schur_decompose_u", NULL,
     "(matrix|complex_matrix) -> complex_matrix"},
    {"eigendecompose", NULL, "(matrix|complex_matrix) -> tuple(complex_matrix, complex_vector)"},
    {"eigendecompose_sym", NULL, "(matrix) -> tuple(matrix, vector)" TWIN},
    {"complex_schur_decompose", NULL, "(matrix|complex_matrix) -> tuple(complex_matrix, complex_matrix)"},
    {"csr_extract", NULL, "(matrix) -> tuple(vector, array[] int, array[] int)"},
    {"csr_extract_w", NULL, "(matrix) -> vector"},
    {"csr_extract_u csr_extract_v", NULL, "(matrix) -> array[] int"},
    {"csr_to_dense_matrix", NULL, "(int, int, vector, array[] int, array[] int) -> matrix"},
    {"csr_matrix_times_vector", NULL, "(int, int, vector, array[] int, array[] int, vector) -> vector"},

    /* Gaussian-process kernels */
    {"gp_exp_quad_cov gp_exponential_cov gp_matern32_cov gp_matern52_cov", NULL,
     "(array[] T, real, real) -> matrix for T = real|vector; (array[] T, array[] T, real, real) -> matrix for T = "
     "real|vector; (array[] vector, real, array[] real) -> matrix; "
     "(array[] vector, array[] vector, real, array[] real) -> matrix"},
    {"gp_dot_prod_cov", NULL,
     "(array[] T, real) -> matrix for T = real|vector; (array[] T, array[] T, real) -> matrix for T = real|vector"},
    {"gp_periodic_cov", NULL,
     "(array[] T, real, real, real) -> matrix for T = real|vector; "
     "(array[] T, array[] T, real, real, real) -> matrix for T = real|vector"},

    /* Transforms */
    {"lower_bound upper_bound", TRANSFORM, "(array[*] T, array[*] T|real) -> array[*] T for T = " REAL_KINDS},
    {"lower_upper_bound offset_multiplier", TRANSFORM,
     "(array[*] T, array[*] T|real, array[*] T|real) -> array[*] T for T = " REAL_KINDS},
    {"ordered positive_ordered simplex unit_vector", TRANSFORM, "(array[*] vector) -> array[*] vector"},
    {"sum_to_zero", TRANSFORM, "(array[*] T) -> array[*] T for T = vector|matrix"},
    {"stochastic_column stochastic_row", TRANSFORM, "(array[*] matrix) -> array[*] matrix"},
    {"cholesky_factor_corr corr_matrix cov_matrix", "_constrain _jacobian",
     "(array[*] vector, int) -> array[*] matrix"},
    {"cholesky_factor_cov", "_constrain _jacobian", "(array[*] vector, int, int) -> array[*] matrix"},
    {"cholesky_factor_corr cholesky_factor_cov corr_matrix cov_matrix", "_unconstrain",
     "(array[*] matrix) -> array[*] vector"},

    /* Functions of functions */
    {"ode_rk45 ode_ckrk ode_adams ode_bdf", NULL, ODE "...) -> array[] vector"},
    {"ode_rk45 ode_ckrk ode_adams ode_bdf", "_tol", ODE TOLERANCES "...) -> array[] vector"},
    {"ode_adjoint_tol_ctl", NULL,
     ODE "data real, data vector, data real, data vector, data real, data real, "
         "data int, data int, data int, data int, data int, ...) -> array[] vector"},
    {"dae", NULL, DAE "...) -> array[] vector"},
    {"dae_tol", NULL, DAE TOLERANCES "...) -> array[] vector"},
    {"solve_newton solve_powell", NULL, "((vector, ...) -> vector, vector, ...) -> vector"},
    {"solve_newton solve_powell", "_tol", "((vector, ...) -> vector, vector, " TOLERANCES "...) -> vector"},
    {"reduce_sum reduce_sum_static", NULL,
     "((array[*,] T, data int, data int, ...) -> real, array[*,] T, int, ...) -> real for T = " ALL_KINDS},
    {"map_rect", NULL,
     "((vector, vector, " OLD_DATA ") -> vector, vector, array[] vector, data array[,] real, data array[,] int) "
     "-> vector"},
    {"integrate_1d", NULL, INTEGRAL ") -> real; " INTEGRAL ", data real) -> real"},
    {"integrate_ode", NULL, OLD_ODE ") -> array[,] real"},
    {"integrate_ode_rk45 integrate_ode_adams integrate_ode_bdf", NULL,
     OLD_ODE ") -> array[,] real; " OLD_ODE ", data real, data real, data real) -> array[,] real"},
    {"algebra_solver algebra_solver_newton", NULL,
     OLD_SOLVER ") -> vector; " OLD_SOLVER ", data real, data real, data real) -> vector"},
    {NULL, NULL, NULL},
};
