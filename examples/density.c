/* The coin again, with no Stan program: the log density is a C function. With Posterity installed:
 *
 *     cc examples/density.c $(pkg-config --cflags --libs posterity) -lm -o density && ./density
 */
#include <math.h>
#include <stdio.h>

#include <posterity.h>

typedef struct {
    double heads, tails;
} Tosses;

/* Of the log odds, under a flat prior on the chance of heads. The extra head and tail are the Jacobian. */
static double log_density(void *context, const double *x, double *gradient) {
    const Tosses *tosses = context;
    double chance = 1 / (1 + exp(-x[0])), a = tosses->heads + 1, b = tosses->tails + 1;
    if (gradient)
        gradient[0] = a - (a + b) * chance;
    return a * log(chance) + b * log1p(-chance);
}

int main(void) {
    Tosses tosses = {61, 39};
    PosterityDensity density = {.dimension = 1,
                                .names = (const char *[]){"log_odds"},
                                .point = log_density,
                                .context = &tosses,
                                .has_gradient = true,
                                .concurrent = true};
    PosterityError error;
    PosteritySampleOptions options = posterity_sample_defaults();
    PosterityModel *model = posterity_model_from_density(&density, &error);
    PosterityFit *fit = model ? posterity_sample(model, &options, &error) : NULL;
    PosterityReport *report = fit ? posterity_evidence(model, &(PosterityEvidenceOptions){.fit = fit}, &error) : NULL;
    int status = report ? 0 : 1;
    if (report) {
        PosterityColumn column = posterity_fit_column(fit, posterity_fit_shape(fit).columns - 1);
        printf("%s = %.3f +- %.3f\n", column.label, column.summary.mean, column.summary.sd);
        printf("log evidence = %.3f\n", posterity_report_number(report, 0, "log_evidence"));
    } else {
        fprintf(stderr, "%s\n", error.message);
    }
    posterity_report_free(report);
    posterity_fit_free(fit);
    posterity_model_free(model);
    return status;
}
