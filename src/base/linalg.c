/* The one place that calls BLAS and LAPACK. Loading OpenBLAS takes about as long as a whole small fit, so small
 * problems go to the reference routines, which are linked in, and OpenBLAS is loaded by the first large one. */
#include "base/linalg.h"

#include <dlfcn.h>
#include <lapack.h>
#include <math.h>
#include <pthread.h>
#include <string.h>
#include <sys/resource.h>

#include "base/threads.h"

/* Fortran passes the length of each text argument at the end. */
void dgemm_(const char *, const char *, const int *, const int *, const int *, const double *, const double *,
            const int *, const double *, const int *, const double *, double *, const int *, size_t, size_t);
void dtrsm_(const char *, const char *, const char *, const char *, const int *, const int *, const double *,
            const double *, const int *, double *, const int *, size_t, size_t, size_t, size_t);

/* With these two the reference routines need no Fortran run time, which is slow to load and whose handler of bad
 * arguments prints and exits. */
void xerbla_(const char *routine, const int *argument, size_t length) {
    (void)routine, (void)argument, (void)length;
}

/* NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming) */
void _gfortran_concat_string(size_t length, char *joined, size_t a_length, const char *a, size_t b_length,
                             const char *b) {
    for (size_t i = 0; i < length; i++)
        joined[i] = (char)(i < a_length ? a[i] : i < a_length + b_length ? b[i - a_length] : ' ');
}

#define ROUTINES(X) X(dgemm) X(dtrsm) X(dpotrf) X(dgetrf) X(dgetrs) X(dsyev) X(dgeqrf) X(dorgqr) X(dgesvd)

#define DECLARE(name) __typeof__(name##_) *(name);
typedef struct {
    ROUTINES(DECLARE)
} Routines;

#define LINKED(name) name##_,
static const Routines reference = {ROUTINES(LINKED)};
static Routines optimised; /* written once, like the dynamic linker's own tables */

/* OpenBLAS maps 128 MB for each of its threads and each caller, and if that is refused it tries again for ever. */
static bool leaves_room(int resource) {
    struct rlimit limit;
    return getrlimit(resource, &limit) != 0 || limit.rlim_cur / (128 << 20) > 4 * (rlim_t)threads_available();
}

static void load_optimised(void) {
    optimised = reference;
    if (!leaves_room(RLIMIT_DATA) || !leaves_room(RLIMIT_AS))
        return;
    void *library = dlopen("libopenblas.so.0", RTLD_LAZY | RTLD_LOCAL);
    void (*set_threads)(int) = library ? dlsym(library, "openblas_set_num_threads") : NULL;
    if (!set_threads)
        return;
    set_threads(1);
#define LOAD(name)                                                                                                     \
    if (dlsym(library, #name "_"))                                                                                     \
        optimised.name = dlsym(library, #name "_");
    ROUTINES(LOAD)
}

/* For a job of about a * b * c multiplications. Its size alone decides, so results do not depend on earlier calls. */
static const Routines *routines(size_t a, size_t b, size_t c) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if ((a < 32 || b < 32 || c < 32) && (double)a * (double)b * (double)c < 4e6)
        return &reference;
    pthread_once(&once, load_optimised);
    return &optimised;
}

#define INT(size) (&(int){(int)(size)})
#define LEADING(size) INT((size) > 0 ? (size) : 1)

static const char *letter(Transpose op) {
    return op == TRANSPOSED ? "T" : "N";
}

static size_t smaller(size_t a, size_t b) {
    return a < b ? a : b;
}

static bool all_finite(size_t count, const double *values) {
    for (size_t i = 0; i < count; i++)
        if (!isfinite(values[i]))
            return false;
    return true;
}

void linalg_multiply(Transpose op_a, Transpose op_b, size_t rows, size_t columns, size_t inner, double alpha,
                     const double *a, const double *b, double beta, double *c) {
    size_t a_rows = op_a == TRANSPOSED ? inner : rows, b_rows = op_b == TRANSPOSED ? columns : inner;
    routines(rows, columns, inner)
        ->dgemm(letter(op_a), letter(op_b), INT(rows), INT(columns), INT(inner), &alpha, a, LEADING(a_rows), b,
                LEADING(b_rows), &beta, c, LEADING(rows), 1, 1);
}

bool linalg_cholesky(size_t n, double *a) {
    int info;
    routines(n, n, n)->dpotrf("L", INT(n), a, LEADING(n), &info, 1);
    bool positive = info == 0;
    for (size_t j = 0; j < n; j++) {
        memset(a + j * n, 0, j * sizeof *a);
        positive &= a[j * n + j] > 0; /* OpenBLAS lets NaN through */
    }
    return positive;
}

static void solve_triangle(const char *triangle, Transpose op, size_t n, size_t columns, const double *t, double *b) {
    routines(n, n, columns)
        ->dtrsm("L", triangle, letter(op), "N", INT(n), INT(columns), &(double){1}, t, LEADING(n), b, LEADING(n), 1, 1,
                1, 1);
}

void linalg_solve_lower(Transpose op, size_t n, size_t columns, const double *t, double *b) {
    solve_triangle("L", op, n, columns, t, b);
}

void linalg_solve_upper(Transpose op, size_t n, size_t columns, const double *t, double *b) {
    solve_triangle("U", op, n, columns, t, b);
}

bool linalg_lu(size_t n, double *a, int *pivots) {
    int info;
    routines(n, n, n)->dgetrf(INT(n), INT(n), a, LEADING(n), pivots, &info);
    return info == 0;
}

void linalg_lu_solve(Transpose op, size_t n, size_t columns, const double *lu, const int *pivots, double *b) {
    int info;
    routines(n, n, columns)->dgetrs(letter(op), INT(n), INT(columns), lu, LEADING(n), pivots, b, LEADING(n), &info, 1);
}

/* Every routine's minimum, and room for blocks of 32 columns. */
size_t linalg_work_size(size_t rows, size_t columns) {
    return rows + columns + 70 * smaller(rows, columns) + 1;
}

bool linalg_eigen(size_t n, double *a, double *values, double *work) {
    for (size_t j = 0; j < n; j++)
        if (!all_finite(n - j, a + j * n + j))
            return false;
    int info;
    routines(n, n, n)->dsyev("V", "L", INT(n), a, LEADING(n), values, work, INT(linalg_work_size(n, n)), &info, 1, 1);
    return info == 0;
}

void linalg_qr(size_t rows, size_t columns, double *a, double *r, double *q, size_t q_columns, double *work) {
    size_t k = smaller(rows, columns), room = linalg_work_size(rows, columns) - k;
    double *tau = work;
    int info;
    if (k > 0)
        routines(rows, columns, k)->dgeqrf(INT(rows), INT(columns), a, INT(rows), tau, work + k, INT(room), &info);
    for (size_t j = 0; r && j < columns; j++)
        for (size_t i = 0; i < k; i++)
            r[j * k + i] = i <= j ? a[j * rows + i] : 0;
    if (!q || rows == 0)
        return;
    if (k > 0)
        memcpy(q, a, rows * k * sizeof *q);
    routines(rows, q_columns, k)
        ->dorgqr(INT(rows), INT(q_columns), INT(k), q, INT(rows), tau, work + k, INT(room), &info);
}

bool linalg_svd(size_t rows, size_t columns, double *a, double *values, double *u, double *vt, double *work) {
    if (!all_finite(rows * columns, a))
        return false;
    size_t k = smaller(rows, columns);
    int info;
    routines(rows, columns, k)
        ->dgesvd(u ? "S" : "N", vt ? "S" : "N", INT(rows), INT(columns), a, LEADING(rows), values, u, LEADING(rows), vt,
                 LEADING(k), work, INT(linalg_work_size(rows, columns)), &info, 1, 1);
    return info == 0;
}

bool linalg_complex_factors(ComplexFactors kind, size_t rows, size_t columns, double *a, double *left, double *values,
                            double *right, double *work) {
    typedef lapack_complex_double *Complex;
    if (!all_finite(2 * rows * columns, a))
        return false;
    size_t k = smaller(rows, columns);
    double *reals = work, *real_work = reals + k;
    Complex rest = (Complex)(work + 6 * k);
    const int *m = INT(rows), *size = INT(linalg_work_size(rows, columns) - 3 * k);
    int info = 0, selected;
    switch (kind) {
    case COMPLEX_EIGEN:
        LAPACK_zgeev("N", "V", m, (Complex)a, m, (Complex)values, NULL, m, (Complex)left, m, rest, size, real_work,
                     &info);
        return info == 0;
    case COMPLEX_SCHUR:
        LAPACK_zgees("V", "N", NULL, m, (Complex)a, m, &selected, (Complex)values, (Complex)left, m, rest, size,
                     real_work, NULL, &info);
        memcpy(right, a, 2 * k * k * sizeof *a);
        return info == 0;
    case COMPLEX_HERMITIAN:
        LAPACK_zheev("V", "L", m, (Complex)a, m, reals, rest, size, real_work, &info);
        memcpy(left, a, 2 * k * k * sizeof *a);
        break;
    case COMPLEX_SVD:
        LAPACK_zgesvd("S", "S", m, INT(columns), (Complex)a, m, reals, (Complex)left, m, (Complex)right, INT(k), rest,
                      size, real_work, &info);
        break;
    }
    for (size_t i = 0; i < 2 * k; i++)
        values[i] = i % 2 ? 0 : reals[i / 2];
    return info == 0;
}
