/* Simulation-based calibration (Talts and others 2018): with data drawn from the prior, the truth's rank among
 * posterior draws is uniform. Parameters alone pass when the data are ignored, so the log likelihood is ranked too
 * (Modrák and others 2023). */
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>

#include <cmocka.h>

#include "api/objects.h"
#include "fit/sample.h"
#include "infer/metropolis/walk.h"
#include "infer/nuts/nuts.h"

enum { N = 5, CHAINS = 8, RANKS = CHAINS + 1, FITS = 180, FITS_WITH_BUG = 72 };
enum { MU, SIGMA, THETA, LABEL_SUM, LOG_LIKELIHOOD, QUANTITIES };

/* With 8 degrees of freedom, chance passes this once in 10,000 times. */
static const double CHI_SQUARE_LIMIT = 31.8;

typedef enum { NO_BUG, DATA_IGNORED, LABELS_REVERSED } Bug;

typedef struct {
    const Sampler *sampler;
    long iterations; /* of warm-up, and then a quarter as many draws */
    bool labels_unknown, gibbs;
    Bug bug;
} Trial;

typedef struct {
    double mu, sigma, theta, z[N];
} Parameters;

static PosterityProgram *program_for(const Trial *trial) {
    const char *labels = "array[5] int<lower=0, upper=1> z;";
    char text[1024];
    snprintf(
        text, sizeof text,
        "data { vector[5] y; %s }"
        "parameters { real mu; real<lower=0> sigma; real<lower=0, upper=1> theta; %s }"
        "model { mu ~ normal(0, 1); sigma ~ lognormal(-0.3, 0.4); theta ~ beta(2, 1); z ~ bernoulli(theta); %s %s }",
        trial->labels_unknown ? "" : labels, trial->labels_unknown ? labels : "",
        trial->bug == DATA_IGNORED ? "" : "y ~ normal(mu + 2 * to_vector(z), sigma);",
        trial->gibbs ? "if (z[1] > 1) fatal_error(\"this keeps the labels from being summed out\");" : "");
    PosterityError error;
    PosterityProgram *program = posterity_program_parse(text, "calibration.stan", &error);
    if (!program)
        fail_msg("%s", error.message);
    return program;
}

static Parameters simulate(Random *random, double *y) {
    Parameters truth = {.mu = random_normal(random)};
    truth.sigma = exp(0.4 * random_normal(random) - 0.3);
    truth.theta = sqrt(random_uniform(random));
    for (int n = 0; n < N; n++) {
        truth.z[n] = random_uniform(random) < truth.theta;
        y[n] = truth.mu + 2 * truth.z[n] + truth.sigma * random_normal(random);
    }
    return truth;
}

/* The sum of the labels gets some noise, to break ties. */
static void measure(const Parameters *at, const double *y, Random *random, double *quantities) {
    quantities[MU] = at->mu;
    quantities[SIGMA] = at->sigma;
    quantities[THETA] = at->theta;
    quantities[LABEL_SUM] = random_uniform(random);
    quantities[LOG_LIKELIHOOD] = -N * log(at->sigma);
    for (int n = 0; n < N; n++) {
        quantities[LABEL_SUM] += at->z[n];
        quantities[LOG_LIKELIHOOD] -= pow((y[n] - at->mu - 2 * at->z[n]) / at->sigma, 2) / 2;
    }
}

static double last_draw(const Draws *draws, size_t column, size_t chain) {
    return draws_column(draws, &draws->kept, draws->method_column_count + column)[(chain + 1) * draws->kept.rows - 1];
}

/* Each chain gives its last draw, so the draws are independent. */
static void rank_one_fit(const Trial *trial, PosterityProgram *program, uint64_t seed, int (*counts)[RANKS]) {
    Random random = random_stream(seed, 1000, 0, 0);
    double y[N], true_quantities[QUANTITIES], quantities[QUANTITIES];
    Parameters truth = simulate(&random, y);
    PosterityError error;
    PosterityData *data = posterity_data_create(&error);
    assert_true(posterity_data_set(data, "y", (PosterityArray){1, (size_t[]){N}, y}, &error));
    assert_true(posterity_data_set(data, "z", (PosterityArray){1, (size_t[]){N}, truth.z}, &error));
    PosterityModel *model = posterity_model_create(program, data, NULL, &error);
    assert_non_null(model);

    SampleOptions options = sample_defaults();
    options.seed = seed;
    options.threads = 1;
    options.sampler = trial->sampler;
    options.warmup = trial->iterations;
    options.draws = trial->iterations / 4;
    Draws *draws = sample_model(model->compiled, &options, inner_error(&error));
    assert_non_null(draws);

    int ranks[QUANTITIES] = {0};
    measure(&truth, y, &random, true_quantities);
    for (size_t c = 0; c < CHAINS; c++) {
        Parameters drawn = {last_draw(draws, 0, c), last_draw(draws, 1, c), last_draw(draws, 2, c), {0}};
        for (size_t n = 0; n < N; n++)
            drawn.z[n] = trial->labels_unknown
                             ? last_draw(draws, 3 + (trial->bug == LABELS_REVERSED ? N - 1 - n : n), c)
                             : truth.z[n];
        measure(&drawn, y, &random, quantities);
        for (int q = 0; q < QUANTITIES; q++)
            ranks[q] += quantities[q] < true_quantities[q];
    }
    for (int q = 0; q < QUANTITIES; q++)
        counts[q][ranks[q]]++;
    draws_free(draws);
    posterity_model_free(model);
    posterity_data_free(data);
}

/* The set of quantities whose ranks are not uniform. */
static unsigned miscalibrated(Trial trial, int fits) {
    PosterityProgram *program = program_for(&trial);
    int counts[QUANTITIES][RANKS] = {{0}};
    for (int fit = 0; fit < fits; fit++)
        rank_one_fit(&trial, program, (uint64_t)fit, counts);
    posterity_program_free(program);
    unsigned failing = 0;
    for (int q = 0; q < QUANTITIES; q++) {
        double chi_square = 0, expected = (double)fits / RANKS;
        for (int rank = 0; rank < RANKS; rank++)
            chi_square += pow(counts[q][rank] - expected, 2) / expected;
        failing |= (unsigned)(chi_square > CHI_SQUARE_LIMIT) << q;
    }
    return failing;
}

/* The planted bug in a sampler: it takes the density to the third power. */
static const Sampler *honest;
static Point *asked[CHAINS];
static const Chain *owners[CHAINS];
static size_t created;

static void create_overconfident(Chain *chain, Arena *arena, size_t dimension) {
    owners[created++ % CHAINS] = chain;
    honest->create(chain, arena, dimension);
}

static Point **asked_by(const Chain *chain) {
    size_t c = 0;
    while (owners[c] != chain)
        c++;
    return &asked[c];
}

static Point *begin_overconfident(Chain *chain) {
    return *asked_by(chain) = honest->begin(chain);
}

static Point *tell_overconfident(Chain *chain) {
    Point **point = asked_by(chain);
    (*point)->log_density *= 3;
    (*point)->gradient[0] *= 3;
    return *point = honest->tell(chain);
}

static void check(Trial trial) {
    assert_int_equal(miscalibrated(trial, FITS), 0);

    Trial faulty = trial;
    faulty.bug = DATA_IGNORED;
    assert_int_equal(miscalibrated(faulty, FITS_WITH_BUG), 1U << LOG_LIKELIHOOD);

    Sampler overconfident = *(honest = trial.sampler);
    overconfident.create = create_overconfident;
    overconfident.begin = begin_overconfident;
    overconfident.tell = tell_overconfident;
    faulty = trial;
    if (trial.labels_unknown)
        faulty.bug = LABELS_REVERSED;
    else
        faulty.sampler = &overconfident;
    assert_true(miscalibrated(faulty, FITS_WITH_BUG) & 1U << LOG_LIKELIHOOD);
}

static void nuts_is_calibrated(void **state) {
    (void)state;
    check((Trial){.sampler = &nuts_sampler, .iterations = 40});
}

static void metropolis_is_calibrated(void **state) {
    (void)state;
    Sampler walk = walk_sampler(3);
    check((Trial){.sampler = &walk, .iterations = 200});
}

static void summed_labels_are_calibrated(void **state) {
    (void)state;
    check((Trial){.sampler = &nuts_sampler, .iterations = 40, .labels_unknown = true});
}

static void gibbs_steps_are_calibrated(void **state) {
    (void)state;
    check((Trial){.sampler = &nuts_sampler, .iterations = 80, .labels_unknown = true, .gibbs = true});
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(nuts_is_calibrated), cmocka_unit_test(metropolis_is_calibrated),
                                       cmocka_unit_test(summed_labels_are_calibrated),
                                       cmocka_unit_test(gibbs_steps_are_calibrated)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
