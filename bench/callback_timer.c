/* Times a peer's C function for the gradient in the way that `posterity logp --time` times ours. */
#include <math.h>
#include <stddef.h>
#include <time.h>

typedef int (*Gradient)(void *model, const double *point, double *log_density, double *gradient);

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

double nanoseconds_per_gradient(Gradient function, void *model, const double *points, double *gradient, size_t count,
                                size_t dimension) {
    double best = INFINITY, log_density, end = now() + 0.1;
    for (size_t repeats = 1; isinf(best) || now() < end;) {
        double start = now();
        for (size_t i = 0; i < repeats; i++)
            for (size_t k = 0; k < count; k++)
                function(model, points + k * dimension, &log_density, gradient);
        double each = (now() - start) / (double)(repeats * count);
        if (each * (double)(repeats * count) < 0.002)
            repeats *= 2;
        else if (each < best)
            best = each;
    }
    return 1e9 * best;
}
