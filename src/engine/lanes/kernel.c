/* Row kernels: one dispatch for each step on each tile. Sums run in an order that does not depend on LANES. */
#include "engine/lanes/tile.h"

INLINE void run_map(const Tile *tile, Code code, int count, unsigned data) {
    Cursor a = cursor_at(tile, 0, data & 1), b = count > 1 ? cursor_at(tile, 1, data & 2) : a;
    Cursor c = count > 2 ? cursor_at(tile, 2, data & 4) : a;
    for (Vec *result = result_of(tile), *end = result + tile->rows * PARTS; result < end; result += PARTS)
        operate_on_row(code, count, data, (double *)result, next_row(&a), next_row(&b), next_row(&c));
}

INLINE void run_gather(const Tile *tile) {
    const Vec *source = (const Vec *)cursor_at(tile, 0, false).row;
    const uint32_t *index = tile->step->index + tile->start;
    Vec *result = result_of(tile);
    for (size_t i = 0, rows = tile->rows; i < rows; i++) {
        const Vec *from = source + (size_t)index[i] * PARTS;
        EACH_PART(p) result[i * PARTS + p] = from[p];
    }
}

/* A gather or scatter whose index differs between lanes. A lane with a bad index is rejected by a check elsewhere. */
static void run_traced_index(const Tile *tile, bool gathers) {
    Cursor x = cursor_at(tile, 0, false), index = cursor_at(tile, 1, false);
    double *result = (double *)result_of(tile);
    for (size_t i = 0; i < tile->rows; i++) {
        const double *positions = next_row(&index), *values = next_row(&x);
        for (size_t lane = 0; lane < LANES; lane++) {
            size_t row = positions[lane] > 0 ? (size_t)fmin(positions[lane], tile->step->width - 1) : 0;
            if (gathers)
                result[i * LANES + lane] = values[row * LANES + lane];
            else
                result[row * LANES + lane] += values[lane];
        }
    }
}

INLINE void run_scatter(const Tile *tile) {
    Cursor x = cursor_at(tile, 0, false);
    const uint32_t *index = tile->step->index + tile->start;
    Vec *result = result_of(tile);
    for (size_t i = 0, rows = tile->rows; i < rows; i++) {
        const double *row = next_row(&x);
        Vec *to = result + (size_t)index[i] * PARTS;
        EACH_PART(p) to[p] += load(row, p, false);
    }
}

INLINE void run_scatter_runs(const Tile *tile) {
    Cursor x = cursor_at(tile, 0, false);
    const uint32_t *index = tile->step->index + tile->start;
    Vec *result = result_of(tile);
    for (size_t i = 0, rows = tile->rows; i < rows;) {
        Vec sum[PARTS];
        clear(sum, PARTS);
        size_t to = index[i];
        for (; i < rows && index[i] == to; i++) {
            const double *row = next_row(&x);
            EACH_PART(p) sum[p] += load(row, p, false);
        }
        EACH_PART(p) result[to * PARTS + p] += sum[p];
    }
}

INLINE void add_to_total(const Tile *tile, size_t part, Vec x) {
    Vec *total = &result_of(tile)[part];
    if (tile->continues)
        x += *total;
    *total = x;
}

/* `code` is the map that adds one row to a sum. */
INLINE void add_row(Vec *sum, Cursor *a, Cursor *b, Code code, unsigned data) {
    const double *x = next_row(a), *y = next_row(b);
    EACH_PART(p)
    sum[p] = operate(code, load(x, p, data & 1), code == CODE_ADD ? sum[p] : load(y, p, false), sum[p], NULL);
}

/* Four sums take the rows by turns, so that none waits for another. */
INLINE void run_sum(const Tile *tile, Code code, unsigned data) {
    Cursor a = cursor_at(tile, 0, data & 1), b = code == CODE_ADD ? a : cursor_at(tile, 1, false);
    Vec sums[4][PARTS];
    UNROLLED for (int turn = 0; turn < 4; turn++) clear(sums[turn], PARTS);
    size_t left = tile->rows;
    for (; left >= 4; left -= 4) {
        UNROLLED for (int turn = 0; turn < 4; turn++) add_row(sums[turn], &a, &b, code, data);
    }
    for (; left; left--)
        add_row(sums[0], &a, &b, code, data);
    EACH_PART(p) add_to_total(tile, p, (sums[0][p] + sums[1][p]) + (sums[2][p] + sums[3][p]));
}

static __attribute__((noinline, cold)) Vec sum_of_logs(Cursor x, size_t rows, size_t part, Mask skipped) {
    Vec total = {0};
    for (int lane = 0; lane < WIDTH; lane++)
        for (size_t i = 0; !skipped[lane] && i < rows; i++)
            total[lane] += log(x.row[i * x.stride + part * WIDTH + (size_t)lane]);
    return total;
}

/* Multiplies the mantissas and adds the exponents. A tile's product stays below 2^TILE_MAX. */
static void run_sum_log(const Tile *tile) {
    Cursor x = cursor_at(tile, 0, false);
    Vec product[PARTS];
    Bits exponents[PARTS];
    Mask usual[PARTS];
    EACH_PART(p) {
        product[p] = splat(1);
        exponents[p] = (Bits){0};
        usual[p] = product[p] > 0;
    }
    for (size_t i = 0, rows = tile->rows; i < rows; i++) {
        EACH_PART(p) {
            Vec value = load(x.row + i * x.stride, p, false);
            usual[p] &= is_positive_and_normal(value);
            exponents[p] += (Bits)value >> 52;
            product[p] *= (Vec)(((Bits)value & MANTISSA_BITS) | ONE_BITS);
        }
    }
    EACH_PART(p) {
        Vec k = (Vec)(exponents[p] + (Bits)splat(ROUNDER)) - (ROUNDER + 1023 * (double)tile->rows);
        Vec total = multiply_add(k, splat(M_LN2), log_of_usual(product[p])), one_by_one = {0};
        if (!all(usual[p]))
            one_by_one = sum_of_logs(x, tile->rows, p, usual[p]);
        add_to_total(tile, p, choose(usual[p], total, one_by_one));
    }
}

/* Keeps the product of the (1 + e), less one, so that a sum of tiny terms keeps its digits. */
static void run_sum_softplus(const Tile *tile) {
    Cursor a = cursor_at(tile, 0, false), b = cursor_at(tile, 1, false), e = cursor_at(tile, 2, false);
    Vec peaks[PARTS], excess[PARTS];
    clear(peaks, PARTS);
    clear(excess, PARTS);
    for (size_t i = 0, rows = tile->rows; i < rows; i++) {
        const double *x = next_row(&a), *y = next_row(&b), *decay = next_row(&e);
        EACH_PART(p) {
            peaks[p] += larger(load(x, p, false), load(y, p, false));
            excess[p] = multiply_add(excess[p], 1 + load(decay, p, false), load(decay, p, false));
        }
    }
    EACH_PART(p) add_to_total(tile, p, peaks[p] + log1p_of_usual(excess[p]));
}

/* Rows, or columns, of a product that are kept in registers together. */
enum { HELD = PARTS >= 4 ? 2 : 8 / PARTS };

INLINE void multiply_rows(const double *matrix, size_t width, const Vec *vector, Vec *result, size_t count) {
    Vec sums[HELD][PARTS];
    UNROLLED for (size_t i = 0; i < count; i++) clear(sums[i], PARTS);
    for (size_t k = 0; k < width; k++) {
        UNROLLED for (size_t i = 0; i < count; i++) {
            EACH_PART(p) sums[i][p] = multiply_add(splat(matrix[i * width + k]), vector[k * PARTS + p], sums[i][p]);
        }
    }
    UNROLLED for (size_t i = 0; i < count; i++) {
        EACH_PART(p) result[i * PARTS + p] = sums[i][p];
    }
}

static void run_matvec(const Tile *tile) {
    size_t width = tile->step->width, rows = tile->rows, i = 0;
    const double *matrix = tile->step->matrix + tile->start * width;
    const Vec *vector = (const Vec *)cursor_at(tile, 0, false).row;
    Vec *result = result_of(tile);
    for (; i + HELD <= rows; i += HELD)
        multiply_rows(matrix + i * width, width, vector, result + i * PARTS, HELD);
    for (; i < rows; i++)
        multiply_rows(matrix + i * width, width, vector, result + i * PARTS, 1);
}

INLINE void multiply_columns(const Tile *tile, size_t first, size_t count) {
    size_t width = tile->step->width;
    const double *matrix = tile->step->matrix + tile->start * width + first;
    Cursor x = cursor_at(tile, 0, false);
    Vec sums[HELD][PARTS], *result = result_of(tile) + first * PARTS;
    UNROLLED for (size_t k = 0; k < count; k++) clear(sums[k], PARTS);
    for (size_t i = 0, rows = tile->rows; i < rows; i++, matrix += width) {
        const double *row = next_row(&x);
        UNROLLED for (size_t k = 0; k < count; k++) {
            EACH_PART(p) sums[k][p] = multiply_add(splat(matrix[k]), load(row, p, false), sums[k][p]);
        }
    }
    UNROLLED for (size_t k = 0; k < count; k++) {
        EACH_PART(p) result[k * PARTS + p] += sums[k][p];
    }
}

static void run_vecmat(const Tile *tile) {
    size_t width = tile->step->width, k = 0;
    for (; k + HELD <= width; k += HELD)
        multiply_columns(tile, k, HELD);
    UNROLLED for (size_t left = 1; left < HELD; left++) {
        if (width - k == left)
            multiply_columns(tile, k, left);
    }
}

INLINE void run_step(const Tile *tile) {
    switch (tile->step->code) {
#define X(name, count)                                                                                                 \
    case CODE_##name: run_map(tile, CODE_##name, count, 0); break;
        MAP_OPS(X)
#undef X
#define X(name, count, data)                                                                                           \
    case CODE_##name##_DATA##data: run_map(tile, CODE_##name, count, data); break;
        DATA_MAP_OPS(X)
#undef X
    case CODE_PRIMITIVE: BUILD_NAME(run_primitive)(tile); break;
    case CODE_GATHER: run_gather(tile); break;
    case CODE_GATHER_TRACED: run_traced_index(tile, true); break;
    case CODE_MATVEC: run_matvec(tile); break;
    case CODE_SUM: run_sum(tile, CODE_ADD, 0); break;
    case CODE_DOT: run_sum(tile, CODE_FMA, 0); break;
    case CODE_DOT_DATA1: run_sum(tile, CODE_FMA, 1); break;
    case CODE_DOTZ: run_sum(tile, CODE_FMAZ, 0); break;
    case CODE_DOTZ_DATA1: run_sum(tile, CODE_FMAZ, 1); break;
    case CODE_SUM_LOG: run_sum_log(tile); break;
    case CODE_SUM_SOFTPLUS: run_sum_softplus(tile); break;
    case CODE_VECMAT: run_vecmat(tile); break;
    case CODE_SCATTER: run_scatter(tile); break;
    case CODE_SCATTER_RUNS: run_scatter_runs(tile); break;
    case CODE_SCATTER_TRACED: run_traced_index(tile, false); break;
    default: __builtin_unreachable();
    }
}

void BUILD_NAME(run_kernel)(const Kernel *kernel, double *const *spaces, size_t first, size_t end) {
    for (size_t start = first; start < end; start += kernel->tile) {
        size_t rows = end - start < kernel->tile ? end - start : kernel->tile;
        for (const Step *step = kernel->steps, *last = step + kernel->step_count; step < last; step++)
            run_step(&(Tile){step, spaces, start, rows, start > first});
    }
}
