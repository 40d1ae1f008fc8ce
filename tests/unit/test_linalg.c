/* Each factorisation must multiply back to its matrix, at sizes on both sides of the switch to OpenBLAS. */
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include <cmocka.h>

#include "base/linalg.h"
#include "base/random.h"

enum { LARGEST = 45, ROOM = LARGEST * LARGEST };
static const size_t sizes[] = {0, 1, 5, 36, LARGEST};
#define EACH_SIZE(n) for (size_t n##_at = 0, n; n##_at < 5 && (n = sizes[n##_at], true); n##_at++)

static double a[ROOM], factor[ROOM], left[ROOM], right[ROOM], product[ROOM], values[LARGEST], work[80 * LARGEST];

static void fill(size_t count) {
    Random random = random_stream(count, 0, 0, 0);
    random_normals(&random, count, a);
    memcpy(factor, a, sizeof a);
}

static void fill_positive(size_t n) {
    fill(n * n);
    linalg_multiply(AS_IS, TRANSPOSED, n, n, n, 1, factor, factor, 0, a);
    for (size_t i = 0; i < n; i++)
        a[i * n + i] += 1;
    memcpy(factor, a, sizeof a);
}

static void assert_is_a(size_t count, const double *got) {
    for (size_t i = 0; i < count; i++)
        assert_true(fabs(got[i] - a[i]) < 1e-9);
}

static void scale_columns(size_t rows, size_t columns, const double *from, double *to) {
    for (size_t i = 0; i < rows * columns; i++)
        to[i] = from[i] * values[i / rows];
}

static void cholesky_and_triangular_solves(void **state) {
    (void)state;
    EACH_SIZE(n) {
        fill_positive(n);
        assert_true(linalg_cholesky(n, factor));
        linalg_multiply(AS_IS, TRANSPOSED, n, n, n, 1, factor, factor, 0, product);
        assert_is_a(n * n, product);
        linalg_multiply(TRANSPOSED, AS_IS, n, n / 2, n, 1, factor, a, 0, product);
        linalg_solve_lower(TRANSPOSED, n, n / 2, factor, product);
        assert_is_a(n * (n / 2), product);
        if (n > 0) {
            a[n - 1] = NAN;
            assert_false(linalg_eigen(n, a, values, work));
            assert_false(linalg_cholesky(n, a));
        }
    }
}

static void lu_solves(void **state) {
    (void)state;
    int pivots[LARGEST];
    EACH_SIZE(n) {
        fill(n * n);
        assert_true(linalg_lu(n, factor, pivots));
        linalg_multiply(AS_IS, AS_IS, n, n, n, 1, a, a, 0, product);
        linalg_lu_solve(AS_IS, n, n, factor, pivots, product);
        assert_is_a(n * n, product);
    }
    assert_false(linalg_lu(2, (double[]){1, 2, 2, 4}, pivots));
}

static void eigenvectors(void **state) {
    (void)state;
    EACH_SIZE(n) {
        fill_positive(n);
        assert_true(linalg_eigen(n, factor, values, work));
        scale_columns(n, n, factor, left);
        linalg_multiply(AS_IS, TRANSPOSED, n, n, n, 1, left, factor, 0, product);
        assert_is_a(n * n, product);
    }
}

static void qr_and_svd(void **state) {
    (void)state;
    EACH_SIZE(rows) EACH_SIZE(columns) {
        size_t k = rows < columns ? rows : columns;
        fill(rows * columns);
        linalg_qr(rows, columns, factor, right, left, rows, work);
        linalg_multiply(AS_IS, AS_IS, rows, columns, k, 1, left, right, 0, product);
        assert_is_a(rows * columns, product);
        linalg_multiply(TRANSPOSED, AS_IS, rows, rows, rows, 1, left, left, 0, product);
        for (size_t i = 0; i < rows * rows; i++)
            assert_true(fabs(product[i] - (i % (rows + 1) == 0)) < 1e-12);

        fill(rows * columns);
        assert_true(linalg_svd(rows, columns, factor, values, left, right, work));
        scale_columns(rows, k, left, left);
        linalg_multiply(AS_IS, AS_IS, rows, columns, k, 1, left, right, 0, product);
        assert_is_a(rows * columns, product);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cholesky_and_triangular_solves),
        cmocka_unit_test(lu_solves),
        cmocka_unit_test(eigenvectors),
        cmocka_unit_test(qr_and_svd),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
