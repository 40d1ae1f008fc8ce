/* Every method on a density that is the caller's function, against a normal distribution's closed forms. */
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "posterity.h"

static const double MEANS[] = {1, -30}, SDS[] = {0.5, 4}, LOG_SCALE = 7;

typedef struct {
    atomic_int inside, overlaps, gradients, batches;
    int batches_allowed; /* 0 is any number */
} Watch;

static double normal_point(void *context, const double *x, double *gradient) {
    Watch *watch = context;
    watch->overlaps += watch->inside++ > 0;
    watch->gradients += gradient != NULL;
    double sum = LOG_SCALE;
    for (int i = 0; i < 2; i++) {
        double z = (x[i] - MEANS[i]) / SDS[i];
        sum -= z * z / 2;
        if (gradient)
            gradient[i] = -z / SDS[i];
    }
    watch->inside--;
    return sum;
}

static bool normal_batch(void *context, size_t count, const double *points, double *values, double *gradients) {
    Watch *watch = context;
    for (size_t k = 0; k < count; k++)
        values[k] = normal_point(watch, points + 2 * k, gradients ? gradients + 2 * k : NULL);
    return ++watch->batches != watch->batches_allowed;
}

static PosterityColumn coordinate(const PosterityFit *fit, size_t i) {
    assert_non_null(fit);
    return posterity_fit_column(fit, posterity_fit_shape(fit).columns - 2 + i);
}

/* Frees the fit. */
static void check_moments(PosterityFit *fit) {
    for (size_t i = 0; i < 2; i++) {
        PosteritySummary summary = coordinate(fit, i).summary;
        assert_true(fabs(summary.mean - MEANS[i]) < 0.2 * SDS[i]);
        assert_true(fabs(summary.sd / SDS[i] - 1) < 0.15);
    }
    posterity_fit_free(fit);
}

static void check_evidence(PosterityModel *model, PosterityEvidenceMethod method, const PosterityFit *fit) {
    PosterityError error;
    PosterityReport *report =
        posterity_evidence(model, &(PosterityEvidenceOptions){.method = method, .fit = fit}, &error);
    if (!report)
        fail_msg("%s", error.message);
    double truth = LOG_SCALE + log(2 * M_PI * SDS[0] * SDS[1]);
    assert_true(fabs(posterity_report_number(report, 0, "log_evidence") - truth) < 0.05);
    posterity_report_free(report);
}

static void check_methods(PosterityDensity density) {
    PosterityError error;
    Watch watch = {0};
    density.dimension = 2;
    density.context = &watch;
    PosterityModel *model = posterity_model_from_density(&density, &error);

    PosteritySampleOptions sampling = posterity_sample_defaults();
    sampling.run.threads = 2;
    PosterityFit *fit = posterity_sample(model, &sampling, &error);
    assert_string_equal(coordinate(fit, 1).label, density.names ? density.names[1] : "x[2]");
    check_evidence(model, POSTERITY_EVIDENCE_AUTOMATIC, fit);
    check_evidence(model, POSTERITY_EVIDENCE_SMC, NULL);
    check_evidence(model, POSTERITY_EVIDENCE_LAPLACE, NULL);
    check_moments(fit);
    sampling.algorithm = POSTERITY_METROPOLIS;
    check_moments(posterity_sample(model, &sampling, &error));

    PosterityApproximateOptions approximating = posterity_approximate_defaults();
    for (approximating.family = 0; approximating.family <= POSTERITY_LAPLACE; approximating.family++)
        check_moments(posterity_approximate(model, &approximating, &error));

    PosterityOptimizeOptions optimizing = posterity_optimize_defaults();
    fit = posterity_optimize(model, &optimizing, &error);
    assert_true(fabs(coordinate(fit, 1).draws[0] - MEANS[1]) < 1e-4);
    posterity_fit_free(fit);

    assert_int_equal(watch.overlaps, 0);
    assert_int_equal(watch.gradients > 0, density.has_gradient);
    posterity_model_free(model);
}

static void a_point_at_a_time_with_gradient(void **state) {
    (void)state;
    check_methods((PosterityDensity){.point = normal_point, .has_gradient = true, .names = (const char *[]){"a", "b"}});
}

static void in_batches_without_gradient(void **state) {
    (void)state;
    check_methods((PosterityDensity){.batch = normal_batch});
}

static double exponential(void *context, const double *x, double *gradient) {
    (void)context, (void)gradient;
    assert_true(isfinite(x[0]));
    return x[0] < 0 ? NAN : -3 * x[0];
}

static void differences_stay_inside_the_support(void **state) {
    (void)state;
    PosterityError error;
    PosterityModel *model = posterity_model_from_density(&(PosterityDensity){1, .point = exponential}, &error);
    double points[] = {0, 2, -1, INFINITY}, values[4], gradients[4];
    assert_true(posterity_log_density(model, 4, points, values, gradients, NULL, &error));
    assert_true(fabs(gradients[0] + 3) < 1e-8 && fabs(gradients[1] + 3) < 1e-8);
    assert_true(values[1] == -6 && values[2] == -INFINITY && values[3] == -INFINITY);
    posterity_model_free(model);
}

static void refusals(void **state) {
    (void)state;
    PosterityError error;
    Watch watch = {.batches_allowed = 50};
    assert_null(posterity_model_from_density(&(PosterityDensity){.point = normal_point}, &error));
    assert_null(posterity_model_from_density(&(PosterityDensity){.dimension = 2}, &error));
    assert_null(posterity_model_from_density(
        &(PosterityDensity){1, (const char *[]){"a; real b"}, .point = normal_point}, &error));

    PosterityModel *model =
        posterity_model_from_density(&(PosterityDensity){2, .batch = normal_batch, .context = &watch}, &error);
    PosteritySampleOptions sampling = posterity_sample_defaults();
    assert_null(posterity_sample(model, &sampling, &error));
    assert_non_null(strstr(error.message, "ended the run"));

    PosterityOptimizeOptions optimizing = posterity_optimize_defaults();
    optimizing.mle = true;
    assert_null(posterity_optimize(model, &optimizing, &error));
    assert_non_null(strstr(error.message, "cannot be told apart"));
    PosterityExactOptions exact = posterity_exact_defaults();
    assert_null(posterity_exact(model, &exact, &error));
    assert_null(posterity_evidence(model, &(PosterityEvidenceOptions){.method = POSTERITY_EVIDENCE_PRIOR}, &error));
    assert_null(posterity_predict(model, &(PosterityPredictOptions){0}, &error));
    posterity_model_free(model);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_point_at_a_time_with_gradient),
        cmocka_unit_test(in_batches_without_gradient),
        cmocka_unit_test(differences_stay_inside_the_support),
        cmocka_unit_test(refusals),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
