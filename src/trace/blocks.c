/* Running the program's blocks. */
#include "trace/tracer.h"

void trace_block(Tracer *tracer, BlockKind block) {
    tracer_enter(tracer);
    tracer->context.values_only = block == BLOCK_GENERATED_QUANTITIES;
    const Stmt *body = tracer->setup.program->blocks[block];
    for (int i = 0; i < body->count; i++)
        execute(tracer, body->statements[i]);
    for (int i = 0; i < body->count; i++) {
        const Stmt *stmt = body->statements[i];
        if (stmt->kind == STMT_DECLARE)
            check_constraint(tracer, stmt->variable->name, stmt->sized, tracer_variable(tracer, stmt->variable));
    }
}

void trace_data(Tracer *tracer, const Dataset *data) {
    tracer_enter(tracer);
    const Expr *absent = tracer->setup.program->absent_call;
    if (absent) {
        tracer_point_at(tracer, absent->span);
        tracer_halt(tracer, STOP_ERROR, "Posterity does not have the function %s yet", absent->name);
    }
    read_data_block(tracer, data);
    trace_block(tracer, BLOCK_TRANSFORMED_DATA);
}
