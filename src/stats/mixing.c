#include "stats/mixing.h"

#include <math.h>
#include <string.h>

/* Good chains need only a few lags, each a dot product. This many cost about as much as the Fourier transforms that
 * give them all. */
enum { DIRECT_LAGS = 96 };

typedef double Pair __attribute__((vector_size(16), aligned(8), may_alias));

static double dot(const double *a, const double *b, size_t count) {
    Pair s0 = {0}, s1 = {0}, s2 = {0}, s3 = {0};
    size_t i = 0;
    for (; i + 8 <= count; i += 8) {
        const Pair *x = (const Pair *)(a + i), *y = (const Pair *)(b + i);
        s0 += x[0] * y[0], s1 += x[1] * y[1], s2 += x[2] * y[2], s3 += x[3] * y[3];
    }
    s0 += s1 + s2 + s3;
    for (; i < count; i++)
        s0[0] += a[i] * b[i];
    return s0[0] + s0[1];
}

/* Subtracts the mean and returns it. Summing from the first value leaves a constant chain exactly zero. */
static double center(double *values, size_t count) {
    double first = values[0];
    Pair *pairs = (Pair *)values, s0 = {0}, s1 = {0};
    size_t quads = count / 4;
    for (size_t i = 0; i < quads; i++)
        s0 += pairs[2 * i] - first, s1 += pairs[2 * i + 1] - first;
    for (size_t i = 4 * quads; i < count; i++)
        s0[0] += values[i] - first;
    double mean = first + (s0[0] + s0[1] + s1[0] + s1[1]) / (double)count;
    for (size_t i = 0; i < count / 2; i++)
        pairs[i] -= mean;
    if (count % 2)
        values[count - 1] -= mean;
    return mean;
}

Chains chains_center(double *values, size_t count, size_t length) {
    Chains chains = {.deviations = values, .count = count, .length = length};
    for (size_t c = 0; c < count; c++) {
        double mean = center(values + c * length, length), step = mean - chains.mean;
        chains.mean += step / (double)(c + 1);
        chains.between += step * (mean - chains.mean);
    }
    chains.between /= count > 1 ? (double)(count - 1) : 1;
    chains.within = dot(values, values, count * length) / (double)(count * (length - 1));
    return chains;
}

static double pooled_variance(const Chains *chains) {
    return chains->within * (double)(chains->length - 1) / (double)chains->length + chains->between;
}

double chains_rhat(const Chains *chains) {
    return sqrt(pooled_variance(chains) / chains->within);
}

/* Twice the length or more, so that no product wraps round. */
static size_t transform_size(size_t length) {
    size_t size = 2;
    while (size < 2 * length)
        size *= 2;
    return size;
}

size_t chains_scratch_size(size_t length) {
    return 4 * transform_size(length);
}

/* In place, by decimation in frequency; the result is in bit-reversed order. */
static void fourier_transform(double *re, double *im, size_t size, const double *cosines, const double *sines) {
    for (size_t half = size / 2, stride = 1; half > 0; half /= 2, stride *= 2)
        for (size_t start = 0; start < size; start += 2 * half)
            for (size_t k = 0; k < half; k++) {
                size_t a = start + k, b = a + half;
                double x = re[a] - re[b], y = im[a] - im[b];
                re[a] += re[b];
                im[a] += im[b];
                re[b] = x * cosines[k * stride] + y * sines[k * stride];
                im[b] = y * cosines[k * stride] - x * sines[k * stride];
            }
}

static void copy_bit_reversed(const double *from, double *to, size_t size, size_t stride) {
    if (size == 1) {
        *to = *from;
        return;
    }
    copy_bit_reversed(from, to, size / 2, 2 * stride);
    copy_bit_reversed(from + size / 2, to + stride, size / 2, 2 * stride);
}

/* Leaves the chains' summed lagged products at the start of the scratch. Two chains share a transform as its real and
 * imaginary parts: their cross terms end up in the imaginary part of the result. */
static void all_lagged_products(const Chains *chains, double *scratch) {
    size_t length = chains->length, size = transform_size(length);
    double *power = scratch, *re = power + size, *im = re + size, *cosines = im + size, *sines = cosines + size / 2;
    for (size_t k = 0; k < size / 2; k++)
        sincos(2 * M_PI * (double)k / (double)size, &sines[k], &cosines[k]);
    memset(power, 0, size * sizeof *power);
    for (size_t c = 0; c < chains->count; c += 2) {
        memset(re, 0, 2 * size * sizeof *re);
        memcpy(re, chains->deviations + c * length, length * sizeof *re);
        if (c + 1 < chains->count)
            memcpy(im, chains->deviations + (c + 1) * length, length * sizeof *im);
        fourier_transform(re, im, size, cosines, sines);
        for (size_t k = 0; k < size; k++)
            power[k] += (re[k] * re[k] + im[k] * im[k]) / (double)size;
    }
    copy_bit_reversed(power, re, size, 1);
    memset(im, 0, size * sizeof *im);
    fourier_transform(re, im, size, cosines, sines);
    copy_bit_reversed(re, scratch, size, 1);
}

/* Lags must be asked for in order. */
static double autocorrelation(const Chains *chains, size_t lag, double *scratch) {
    size_t length = chains->length;
    if (lag == DIRECT_LAGS)
        all_lagged_products(chains, scratch);
    double products = lag >= DIRECT_LAGS ? scratch[lag] : 0;
    for (size_t c = 0; lag < DIRECT_LAGS && c < chains->count; c++)
        products += dot(chains->deviations + c * length, chains->deviations + c * length + lag, length - lag);
    return 1 - (chains->within - products / (double)(chains->count * length)) / pooled_variance(chains);
}

double chains_ess(const Chains *chains, double *scratch) {
    double draws = (double)(chains->count * chains->length);
    if (pooled_variance(chains) == 0)
        return draws;
    double even = 1, odd = autocorrelation(chains, 1, scratch), least_pair = INFINITY, time = -1;
    for (size_t lag = 2; lag + 2 < chains->length && even + odd > 0; lag += 2) {
        least_pair = fmin(least_pair, even + odd);
        time += 2 * least_pair;
        even = autocorrelation(chains, lag, scratch);
        odd = autocorrelation(chains, lag + 1, scratch);
    }
    /* Half of the last pair steadies the estimate for antithetic chains, as does the cap. */
    if (even > 0 || even + odd >= 0)
        time += even;
    return draws / fmax(time, 1 / log10(draws));
}
