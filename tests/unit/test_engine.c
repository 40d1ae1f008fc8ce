/* The engine, the optimiser and the differentiator against plain scalar evaluation, on seeded random graphs. */
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

#include "base/hash.h"
#include "engine/plan.h"
#include "graph/derivative.h"
#include "graph/evaluate.h"
#include "graph/optimise.h"
#include "graph/scalar.h"
#include "stdlib/native.h"

/* The AVX-512 build's shape, eight doubles to a vector, compiled for any processor. */
Interpreter run_tape_wide_8;

enum { DIMENSION = 40, LANES = 8, POOL = 24, SEEDS = 100 };

typedef struct {
    Trap trap;
    Error error;
    Arena nodes, work;
    Graph graph;
    uint64_t random;
    Real input;
} Bench;

static int set_up(void **state) {
    Bench *bench = *state = calloc(1, sizeof *bench);
    bench->trap.error = &bench->error;
    bench->nodes.trap = bench->work.trap = &bench->trap;
    return 0;
}

static int tear_down(void **state) {
    Bench *bench = *state;
    arena_free(&bench->nodes);
    arena_free(&bench->work);
    free(bench);
    return 0;
}

static Graph *restart(Bench *bench, uint64_t seed, size_t dimension) {
    arena_release(&bench->nodes, (ArenaMark){0});
    bench->graph = (Graph){.arena = &bench->nodes, .work = &bench->work};
    bench->random = seed;
    bench->input = graph_input(&bench->graph, 0, dimension);
    return &bench->graph;
}

static size_t below(Bench *bench, size_t limit) {
    return hash_mix(7, bench->random += 0x9E3779B97F4A7C15) % limit;
}

static double between(Bench *bench, double low, double high) {
    return low + (high - low) * (double)below(bench, 1 << 30) / (1 << 30);
}

static Real evaluated(Graph *graph, Real x, const double *point, size_t dimension) {
    Real at = graph_data(graph, point, dimension);
    return evaluation_of(&(Evaluation){.graph = graph, .inputs = &at}, x);
}

static void assert_close(double found, double wanted, double tolerance, double floor) {
    if (!(found == wanted || (isnan(found) && isnan(wanted)) ||
          (isfinite(wanted) && fabs(found - wanted) <= tolerance * fmax(fabs(wanted), floor))))
        fail_msg("%.17g is not %.17g", found, wanted);
}

/* Runs `fast` in every build, and compares it with `plain` at each lane's point. */
static void check_builds(Bench *bench, Real fast, Real plain, const double *points, size_t dimension, double tolerance,
                         double floor) {
    Graph *graph = &bench->graph;
    const Plan *plan = plan_create(graph, &fast, 1);
    double *rows = ARENA_NEW(graph->arena, double, dimension *LANES);
    Real wanted[LANES];
    for (size_t lane = 0; lane < LANES; lane++)
        wanted[lane] = evaluated(graph, plain, points + lane * dimension, dimension);
    for (int build = -1; build <= (int)instruction_set_best(); build++) {
        const double *full = NULL;
        for (size_t lanes = LANES; lanes >= (build < 0 ? 8 : 4); lanes /= 2) {
            Machine *machine = machine_create(graph->arena, plan, (int)lanes, build < 0 ? 0 : build);
            machine->interpret = build < 0 ? run_tape_wide_8 : machine->interpret;
            for (size_t i = 0; i < dimension * lanes; i++)
                rows[i] = points[(LANES - lanes + i % lanes) * dimension + i / lanes];
            machine_set_input(machine, 0, rows);
            machine_run(machine);
            size_t count = real_rows(plain) * lanes;
            const double *translated = arena_copy(graph->arena, machine_output(machine, 0), count, sizeof(double));
            machine_release(machine); /* of its machine code, so the interpreter runs next, on used memory */
            machine_run(machine);
            const double *found = machine_output(machine, 0);
            for (size_t i = 0; i < count; i++) {
                assert_close(translated[i], found[i], 0, 0);
                if (full) /* the same bits with four lanes as with eight */
                    assert_close(found[i], full[i / lanes * LANES + lanes + i % lanes], 0, 0);
                else
                    assert_close(found[i], constant_at(wanted[i % lanes], i / lanes), tolerance, floor);
            }
            full = found;
        }
    }
}

static double awkward_number(Bench *bench) {
    static const double special[] = {0,     1,     -1,     2,     INFINITY, -INFINITY, NAN, 1e-310, 1e-200,
                                     1e200, 1e308, -1e308, 709.5, -720,     -800,      0.5, -2.5,   8};
    switch (below(bench, 4)) {
    case 0: return special[below(bench, sizeof special / sizeof *special)];
    case 1: return between(bench, -12, 12);
    default: return (below(bench, 4) ? 1 : -1) * exp(between(bench, -30, 7));
    }
}

static void operations_match_their_scalar_versions(void **state) {
    enum { ROWS = 150 };
    Bench *bench = *state;
    for (Op op = 0; op < OP_PRIMITIVE; op++) {
        Graph *graph = restart(bench, op, (size_t)3 * ROWS);
        double points[LANES * 3 * ROWS];
        for (size_t i = 0; i < sizeof points / sizeof *points; i++)
            points[i] = awkward_number(bench);
        Real pieces[ROWS], x[3];
        for (size_t i = 0; i < ROWS; i++) { /* a kernel, and then scalars on the tape */
            for (size_t k = 0; k < 3; k++)
                x[k] = graph_slice(graph, bench->input, k * ROWS + i, i ? 1 : ROWS);
            pieces[i] = graph_apply(graph, op, x);
        }
        Real both = graph_pack(graph, pieces, ROWS);
        bool has_roots = op == OP_LGAMMA || op == OP_DIGAMMA || op == OP_LOG_SUM_EXP;
        double tolerance = has_roots ? 1e-14 : op == OP_POWER ? 3e-14 : 1e-15;
        check_builds(bench, both, both, points, (size_t)3 * ROWS, tolerance, has_roots ? 1 : 1e-305);
    }
}

/* Both sides round z^2 / 2, which costs the far tails a few digits. */
static void normal_tails_match_their_scalar_versions(void **state) {
    enum { ROWS = 300 };
    Bench *bench = *state;
    static const char *const names[] = {"Phi", "log_Phi", "log_Phi_between"};
    for (size_t turn = 0; turn < 6; turn++) {
        Graph *graph = restart(bench, turn, (size_t)2 * ROWS);
        bool far = turn >= 3;
        double points[LANES * 2 * ROWS];
        for (size_t i = 0; i < sizeof points / sizeof *points; i++)
            points[i] = i / ROWS % 2 ? points[i - ROWS] + (below(bench, 4) ? between(bench, 0.3, 4) : INFINITY)
                        : far        ? awkward_number(bench)
                                     : between(bench, -3, 3);
        const Primitive *primitive = primitive_find(names[turn % 3]);
        Real x[3] = {graph_slice(graph, bench->input, 0, ROWS), graph_slice(graph, bench->input, ROWS, ROWS)};
        x[primitive->arity] = graph_primitive(graph, primitive, 0, x);
        for (int detail = 0; detail <= primitive->arity; detail++) {
            Real y = graph_primitive(graph, primitive, detail, x);
            check_builds(bench, y, y, points, (size_t)2 * ROWS, far || turn == 2 ? 1e-12 : 1e-14, 1e-305);
        }
    }
}

static void sums_of_logs_keep_special_values(void **state) {
    enum { ROWS = 3 };
    Bench *bench = *state;
    static const Op ops[] = {OP_LOG, OP_LOG1P_EXP};
    for (uint64_t seed = 0; seed < 100; seed++) {
        Graph *graph = restart(bench, seed, ROWS);
        double points[LANES * ROWS];
        for (size_t i = 0; i < sizeof points / sizeof *points; i++)
            points[i] = awkward_number(bench);
        Real sum = graph_sum(graph, graph_unary(graph, ops[seed % 2], bench->input));
        check_builds(bench, sum, sum, points, ROWS, 1e-13, seed % 2 ? 1e-305 : 1);
    }
}

static Real random_data(Bench *bench, size_t rows, double high, bool whole) {
    double *values = ARENA_NEW(&bench->nodes, double, rows);
    bool in_runs = below(bench, 2);
    for (size_t i = 0; i < rows; i++)
        values[i] = i && in_runs && below(bench, 12) ? values[i - 1]
                    : whole                          ? (double)below(bench, (size_t)high)
                                                     : between(bench, -high, high);
    return graph_data(&bench->graph, values, rows);
}

/* Smooth, and mild enough that values stay near 1. */
static Real random_operation(Graph *graph, size_t choice, Real a, Real b, Real c) {
    Real above_one = graph_add(graph, real_number(1), graph_unary(graph, OP_SQUARE, a));
    Real unit = graph_unary(graph, OP_INV_LOGIT, b);
    switch (choice % 14) {
    case 0: return graph_add(graph, a, b);
    case 1: return graph_subtract(graph, graph_multiply(graph, a, unit), c);
    case 2: return graph_subtract(graph, c, graph_multiply(graph, a, unit));
    case 3: return graph_divide(graph, b, above_one);
    case 4: return graph_unary(graph, OP_LOG, above_one);
    case 5: return graph_binary(graph, OP_LOG_SUM_EXP, a, b);
    case 6: return graph_unary(graph, OP_LOG1P_EXP, graph_unary(graph, OP_NEGATE, a));
    case 7: return graph_binary(graph, OP_POWER, above_one, graph_unary(graph, OP_NEGATE, unit));
    case 8: return graph_unary(graph, OP_LGAMMA, graph_unary(graph, OP_EXP, unit));
    case 9: /* the arm not taken is NaN */
        return graph_select(graph, graph_binary(graph, OP_LESS, real_number(2), unit),
                            graph_unary(graph, OP_SQRT, graph_unary(graph, OP_NEGATE, above_one)), c);
    case 10:
        return graph_unary(
            graph, OP_SQUARE,
            graph_multiply(graph, graph_subtract(graph, unit, real_number(0.3)), graph_unary(graph, OP_INV_LOGIT, c)));
    case 11:
        return graph_add(graph, graph_binary(graph, OP_MULTIPLY_OR_ZERO, a, unit), graph_unary(graph, OP_LOG, unit));
    case 12: return graph_unary(graph, OP_LOG1P, graph_unary(graph, OP_EXPM1, unit));
    default:
        return graph_subtract(graph, graph_add(graph, graph_add(graph, a, unit), graph_multiply(graph, c, unit)),
                              graph_multiply(graph, real_number(0.7), b));
    }
}

/* x, moved into `rows` rows in one of the ways that columns meet. */
static Real resized(Bench *bench, Real x, size_t rows) {
    Graph *graph = &bench->graph;
    size_t from = real_rows(x);
    Real scale = real_number(1.0 / (double)from);
    if (from == rows && below(bench, 8))
        return x;
    switch (below(bench, 6)) {
    case 0: return graph_multiply(graph, scale, graph_sum(graph, x));
    case 1: return graph_matvec(graph, random_data(bench, rows * from, scale.number, false), x);
    case 2:
        return graph_multiply(graph, scale,
                              graph_scatter(graph, rows, (Real[]){x, random_data(bench, from, (double)rows, true)}, 1));
    case 3:
        return rows <= from ? graph_slice(graph, x, below(bench, from - rows + 1), rows)
                            : graph_pack(graph, (Real[]){x, random_data(bench, rows - from, 1, false)}, 2);
    case 4: return below(bench, 2) ? random_data(bench, rows, 2, false) : random_data(bench, rows, 2, true);
    default: return graph_gather(graph, x, random_data(bench, rows, (double)from, true));
    }
}

/* What an unrolled loop leaves: rows of one shape, some of them depending on the one before. */
static Real random_loop(Bench *bench, const Real *pool, size_t rows) {
    Graph *graph = &bench->graph;
    Real a = pool[below(bench, POOL)], b = pool[below(bench, POOL)], *cells = ARENA_NEW(graph->arena, Real, rows);
    size_t first = below(bench, 99), second = below(bench, 99), lag = (size_t[]){0, 1, 14}[below(bench, 3)];
    Real total = real_number(0);
    for (size_t i = 0; i < rows; i++) {
        Real before = lag && i >= lag ? graph_unary(graph, OP_INV_LOGIT, cells[i - lag]) : graph_element(graph, b, 0);
        Real inner = random_operation(graph, first, graph_element(graph, a, i % real_rows(a)), before,
                                      real_number((double)below(bench, 3)));
        cells[i] = random_operation(graph, second, inner, graph_element(graph, b, i % 2 % real_rows(b)), inner);
        total = graph_add(graph, total, graph_multiply(graph, real_number(1.0 / (double)rows), cells[i]));
    }
    return below(bench, 2) ? total : graph_collect(graph, cells, rows);
}

/* Residuals of a regression with effects by group, which sufficient statistics and merging shrink. */
static Real random_residual_squares(Bench *bench, const Real *pool, size_t rows) {
    Graph *graph = &bench->graph;
    Real residual = random_data(bench, rows, 3, below(bench, 2)), group = random_data(bench, rows, 3, true);
    for (size_t terms = below(bench, 5); terms > 0; terms--) {
        Real source = pool[below(bench, POOL)], factor = graph_element(graph, source, 0);
        if (below(bench, 2))
            factor = below(bench, 3) ? graph_gather(graph, source, group) : resized(bench, source, rows);
        Real weights =
            below(bench, 3) ? random_data(bench, rows, 2, below(bench, 2)) : graph_element(graph, bench->input, 1);
        residual = graph_binary(graph, below(bench, 2) ? OP_ADD : OP_SUBTRACT, residual,
                                graph_multiply(graph, weights, factor));
    }
    Real scale =
        graph_gather(graph, graph_unary(graph, OP_EXP, bench->input), below(bench, 2) ? group : real_number(2));
    return graph_unary(graph, below(bench, 4) ? OP_SQUARE : OP_LOG1P_EXP, graph_divide(graph, residual, scale));
}

static Real random_density(Bench *bench) {
    static const size_t sizes[] = {1, 1, 3, 17, 17, 150, 150};
    Graph *graph = &bench->graph;
    Real pool[POOL], total = real_number(0.5);
    for (size_t i = 0; i < POOL; i++)
        pool[i] = i ? resized(bench, bench->input, sizes[below(bench, 5)]) : bench->input;
    for (int step = 0; step < 16; step++) {
        size_t rows = sizes[below(bench, 7)];
        Real x[3];
        for (int k = 0; k < 3; k++)
            x[k] = resized(bench, pool[below(bench, POOL)], rows);
        Real made = below(bench, 6) ? random_operation(graph, below(bench, 99), x[0], x[1], x[2])
                                    : random_loop(bench, pool, rows % 100);
        pool[below(bench, POOL)] = pool[below(bench, POOL)] = made;
        if (!below(bench, 3))
            made = random_residual_squares(bench, pool, rows);
        if (below(bench, 2))
            total = graph_add(graph, total, graph_sum(graph, made));
    }
    return total;
}

static void optimised_gradients_match_plain_ones_and_differences(void **state) {
    Bench *bench = *state;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        Graph *graph = restart(bench, seed << 32, DIMENSION);
        Real plain[2] = {random_density(bench)}, fast[2] = {plain[0]};
        graph_gradient(graph, plain[0], &bench->input, &plain[1], 1);
        Real wanted = graph_pack(graph, plain, 2);
        double constant, points[LANES * DIMENSION], moved[2][DIMENSION], slope = 0;
        graph_optimise(graph, fast, 1, true);
        fast[0] = graph_split_constant(graph, fast[0], &constant);
        graph_gradient(graph, fast[0], &bench->input, &fast[1], 1);
        fast[0] = graph_add(graph, fast[0], real_number(constant));
        for (size_t i = 0; i < sizeof points / sizeof *points; i++)
            points[i] = between(bench, -1.5, 1.5);
        check_builds(bench, graph_pack(graph, fast, 2), wanted, points, DIMENSION, 1e-10, 1);

        const double step = 1e-5;
        Real gradient = evaluated(graph, plain[1], points, DIMENSION);
        for (size_t i = 0; i < DIMENSION; i++) {
            double direction = between(bench, -1, 1);
            slope += direction * constant_at(gradient, i);
            moved[0][i] = points[i] - step * direction;
            moved[1][i] = points[i] + step * direction;
        }
        double rise = evaluated(graph, plain[0], moved[1], DIMENSION).number -
                      evaluated(graph, plain[0], moved[0], DIMENSION).number;
        assert_true(isfinite(slope));
        assert_close(rise / (2 * step), slope, 1e-6, 10);
    }
}

static void each_lane_follows_its_own_index(void **state) {
    Bench *bench = *state;
    Graph *graph = restart(bench, 1, DIMENSION);
    Real source = graph_slice(graph, bench->input, 0, 20), index = graph_slice(graph, bench->input, 20, 20);
    Real x[2] = {graph_sum(graph, graph_unary(graph, OP_SQUARE, graph_gather(graph, source, index)))};
    x[0] = graph_multiply(graph, x[0], graph_gather(graph, source, graph_element(graph, index, 3)));
    graph_gradient(graph, x[0], &bench->input, &x[1], 1);
    double points[LANES * DIMENSION];
    for (size_t i = 0; i < sizeof points / sizeof *points; i++)
        points[i] = (double)below(bench, 24) - 2;
    check_builds(bench, graph_pack(graph, x, 2), graph_pack(graph, x, 2), points, DIMENSION, 1e-14, 1);
}

static void a_loop_of_independent_passes_becomes_kernels(void **state) {
    enum { PASSES = 5000 };
    Bench *bench = *state;
    Graph *graph = restart(bench, 2, DIMENSION);
    Real x[2] = {real_number(0)};
    for (size_t i = 0; i < PASSES; i++) {
        Real eta = graph_multiply(graph, real_number(between(bench, -1, 1)), graph_element(graph, bench->input, 0));
        eta = graph_add(graph, eta, graph_element(graph, bench->input, 1 + below(bench, DIMENSION - 1)));
        x[0] = graph_subtract(graph, x[0], graph_unary(graph, OP_LOG1P_EXP, eta));
    }
    graph_optimise(graph, x, 1, true);
    graph_gradient(graph, x[0], &bench->input, &x[1], 1);
    const Plan *plan = plan_create(graph, x, 2);
    assert_in_range(plan->tape.count, 1, 30);
    assert_in_range(plan->rows, 1, PASSES / 4); /* no column of the loop is stored */
}

static void only_checks_that_can_fail_are_kept(void **state) {
    Bench *bench = *state;
    Graph *graph = restart(bench, 3, DIMENSION);
    Real zero = real_number(0), x = bench->input;
    Real scale =
        graph_unary(graph, OP_SQRT, graph_add(graph, graph_unary(graph, OP_EXP, x), graph_unary(graph, OP_SQUARE, x)));
    Real safe[] = {graph_binary(graph, OP_LESS, zero, scale),
                   graph_binary(graph, OP_LESS_EQUAL, graph_unary(graph, OP_INV_LOGIT, x), real_number(1))};
    assert_true(real_is(graph_count_failures(graph, safe, 2), 0));
    Real risky[] = {graph_binary(graph, OP_LESS, zero, graph_unary(graph, OP_SQUARE, x)),
                    graph_binary(graph, OP_LESS_EQUAL, zero, graph_unary(graph, OP_SQRT, x))};
    double point[DIMENSION] = {-1, -2, 3};
    assert_true(
        real_is(evaluated(graph, graph_count_failures(graph, risky, 2), point, DIMENSION), (DIMENSION - 3) + 2));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(operations_match_their_scalar_versions),
        cmocka_unit_test(normal_tails_match_their_scalar_versions),
        cmocka_unit_test(sums_of_logs_keep_special_values),
        cmocka_unit_test(optimised_gradients_match_plain_ones_and_differences),
        cmocka_unit_test(each_lane_follows_its_own_index),
        cmocka_unit_test(a_loop_of_independent_passes_becomes_kernels),
        cmocka_unit_test(only_checks_that_can_fail_are_kept),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
