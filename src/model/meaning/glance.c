/* What the program's text alone says of its prior, at no cost in tracing. */
#include "model/meaning/flow.h"
#include "model/split.h"
#include "trace/terms.h"

static bool reaches_a_variate(const Flows *flows, const Variable *parameter) {
    VariableSet made = {0};
    set_add(flows->arena, &made, parameter);
    flows_spread(flows, &made);
    for (size_t i = 0; i < flows->calls.count; i++) {
        const Expr *call = flows->calls.items[i].call;
        if (call_is_density(call) && expr_uses(call->operands[0], &made))
            return true;
    }
    return false;
}

bool program_lacks_a_prior(Arena *arena, const Program *program) {
    Flows flows = flows_read(arena, program);
    const Stmt *block = program->blocks[BLOCK_PARAMETERS];
    for (int i = 0; i < block->count; i++) {
        const Stmt *stmt = block->statements[i];
        if (stmt->kind != STMT_DECLARE || stmt->sized->constraint || stmt->sized->fields)
            continue;
        if (!(stmt->sized->lower && stmt->sized->upper) && !reaches_a_variate(&flows, stmt->variable))
            return true;
    }
    return false;
}
