/* Ranks as a caller of the library can make them: here, threads that talk through pipes. */
#include <math.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

#include "posterity.h"

enum { RANKS = 5, ROWS = 150000, CHAINS = 6, DRAWS = 4 };

typedef struct {
    PosterityRanks ranks;
    int (*pipes)[RANKS][2]; /* from, to */
    pthread_t thread;
    size_t received;
    bool served;
} Rank;

static void send_bytes(void *context, int to, const void *bytes, size_t size) {
    const Rank *self = context;
    if (size && write(self->pipes[self->ranks.rank][to][1], bytes, size) != (ssize_t)size)
        abort();
}

static void receive_bytes(void *context, int from, void *bytes, size_t size) {
    Rank *self = context;
    self->received += size;
    for (ssize_t done = 0, count; (size_t)done < size; done += count)
        if ((count = read(self->pipes[from][self->ranks.rank][0], (char *)bytes + done, size - (size_t)done)) <= 0)
            abort();
}

static void broadcast_bytes(void *context, void *bytes, size_t size) {
    const Rank *self = context;
    if (self->ranks.rank > 0)
        receive_bytes(context, 0, bytes, size);
    for (int to = 1; self->ranks.rank == 0 && to < RANKS; to++)
        send_bytes(context, to, bytes, size);
}

static void *serve(void *context) {
    Rank *self = context;
    PosterityError error;
    self->served = posterity_ranks_serve(&(PosterityModelOptions){.ranks = &self->ranks}, &error);
    return NULL;
}

/* Copies out the draws of the last column. */
static void sample(size_t rows, const PosterityRanks *ranks, double *draws) {
    PosterityError error;
    PosterityProgram *program =
        posterity_program_parse("data { int N; vector[N] y; } parameters { real m; real<lower=0> s; }"
                                "model { y ~ student_t(3, m, s); }",
                                "robust.stan", &error);
    double *y = malloc(rows * sizeof *y);
    for (size_t i = 0; i < rows; i++)
        y[i] = sin((double)i);
    PosterityData *data = posterity_data_create(&error);
    assert_true(posterity_data_set(data, "y", (PosterityArray){1, &rows, y}, &error));
    PosterityModel *model = posterity_model_create(program, data, &(PosterityModelOptions){.ranks = ranks}, &error);
    PosteritySampleOptions options = posterity_sample_defaults();
    options.run.threads = 2;
    options.chains = CHAINS;
    options.warmup = options.draws = DRAWS;
    options.max_depth = 1;
    PosterityFit *fit = posterity_sample(model, &options, &error);
    if (!fit)
        fail_msg("%s", error.message);
    memcpy(draws, posterity_fit_column(fit, posterity_fit_shape(fit).columns - 1).draws,
           sizeof(double[CHAINS * DRAWS]));
    posterity_fit_free(fit);
    posterity_model_free(model);
    posterity_data_free(data);
    posterity_program_free(program);
    free(y);
}

static void assert_same_draws(size_t rows, const PosterityRanks *ranks) {
    double alone[CHAINS * DRAWS], together[CHAINS * DRAWS];
    sample(rows, NULL, alone);
    sample(rows, ranks, together);
    assert_memory_equal(alone, together, sizeof alone);
}

static void ranks_serve_one_model_after_another(void **state) {
    (void)state;
    int pipes[RANKS][RANKS][2];
    Rank all[RANKS];
    for (int i = 0; i < RANKS * RANKS; i++)
        assert_int_equal(pipe(pipes[i / RANKS][i % RANKS]), 0);
    for (int r = 0; r < RANKS; r++) {
        all[r] = (Rank){{r, RANKS, &all[r], send_bytes, receive_bytes, broadcast_bytes, NULL}, .pipes = pipes};
        assert_true(r == 0 || pthread_create(&all[r].thread, NULL, serve, &all[r]) == 0);
    }
    assert_same_draws(20, &all->ranks);
    assert_same_draws(ROWS, &all->ranks);
    assert_same_draws(30, &all->ranks);
    posterity_ranks_dismiss(&all->ranks);
    for (int r = 1; r < RANKS; r++) {
        pthread_join(all[r].thread, NULL);
        assert_true(all[r].served);
        size_t share = sizeof(double) * ROWS / RANKS;
        assert_in_range(all[r].received, share * 9 / 10, share * 12 / 10);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(ranks_serve_one_model_after_another)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
