/* reduce_sum and map_rect. They are plain calls, since the engine finds the parallel work by itself. */
#include "solvers/problem.h"
#include "stdlib/native.h"

static Value reduce_sum(Context *context, const Value *arguments, int count) {
    positive_setting(context, arguments[2], "the grain size");
    int length = value_length(arguments[1]);
    if (!length)
        return value_real(real_number(0));
    Value *passed = arena_copy(context->scratch, arguments, (size_t)count, sizeof *passed);
    passed[0] = arguments[1];
    passed[1] = value_count(1);
    passed[2] = value_count((size_t)length);
    return context->call(context, arguments[0], passed, count);
}

static Value map_rect(Context *context, const Value *arguments, int count) {
    int jobs = value_length(arguments[2]);
    if (value_length(arguments[3]) != jobs || value_length(arguments[4]) != jobs)
        context_fail(context, "there are parameters for %d jobs, but real data for %d and integer data for %d", jobs,
                     value_length(arguments[3]), value_length(arguments[4]));
    Value *results = ARENA_NEW(context->scratch, Value, (size_t)jobs);
    size_t size = 0;
    for (int job = 0; job < jobs; job++) {
        Value passed[4] = {arguments[1]};
        for (int i = 2; i < count; i++)
            passed[i - 1] = value_element(context, arguments[i], job);
        results[job] = context->call(context, arguments[0], passed, 4);
        size += value_size(results[job]);
    }
    return value_join(context, shape_vector(size < INT32_MAX ? (int)size : INT32_MAX), results, (size_t)jobs);
}

const Native shard_natives[] = {
    {"reduce_sum", reduce_sum}, {"reduce_sum_static", reduce_sum}, {"map_rect", map_rect}, {0}};
