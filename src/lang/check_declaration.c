/* The sizes, constraints and first values of variables. */
#include "lang/checker.h"

static void check_bound(Checker *checker, const SizedType *sized, Expr *bound, const char *role) {
    if (!bound)
        return;
    check_expression(checker, bound);
    if (kind_is_complex(sized->type.kind))
        fail_at(checker->compiler, sized->span, NULL, "complex types cannot have constraints");
    bool discrete = sized->type.kind == TYPE_INT;
    bool scalar = type_is(bound->type, TYPE_INT) || type_is(bound->type, TYPE_REAL);
    if (type_is(sized->type, TYPE_INT) && !type_is(bound->type, TYPE_INT))
        refuse_type(checker, bound, role, "an integer");
    if (!scalar && !type_equal(bound->type, sized->type))
        refuse_type(checker, bound, role,
                    type_is(sized->type, TYPE_REAL)
                        ? "a number"
                        : arena_format(checker->arena, "%s or %s", discrete ? "an integer" : "a number",
                                       type_name(checker->arena, sized->type)));
}

/* Stan has no integer parameters. Here they are summed out, which takes a finite range. */
static void check_discrete(Checker *checker, const Variable *variable, const SizedType *sized) {
    if (checker->block == BLOCK_TRANSFORMED_PARAMETERS)
        fail_at(checker->compiler, sized->span, "make it a local variable of the model block, or a generated quantity",
                "a transformed parameter cannot be an integer");
    if (variable->type.kind == TYPE_TUPLE)
        fail_at(checker->compiler, sized->span, "declare it as a parameter of its own",
                "an integer parameter cannot be part of a tuple");
    if (!sized->lower || !sized->upper)
        fail_at(checker->compiler, sized->span, "give the range to sum over, as in int<lower=1, upper=K>",
                "an integer parameter needs both a lower and an upper bound");
    const Expr *bounds[] = {sized->lower, sized->upper};
    for (int i = 0; i < 2; i++)
        if (bounds[i]->type.kind != TYPE_INT)
            refuse_type(checker, bounds[i], "the bound of an integer parameter", "an integer");
}

static void check_sized_type(Checker *checker, const Variable *variable, const SizedType *sized) {
    checker->in_top_level_size = variable->top_level;
    for (int i = 0; i < sized->type.array_rank; i++)
        check_int(checker, sized->array_sizes[i], "a size");
    check_int(checker, sized->rows, "a size");
    if (sized->columns != sized->rows)
        check_int(checker, sized->columns, "a size");
    checker->in_top_level_size = false;
    check_bound(checker, sized, sized->lower, "the lower bound");
    check_bound(checker, sized, sized->upper, "the upper bound");
    check_bound(checker, sized, sized->offset, "the offset");
    check_bound(checker, sized, sized->multiplier, "the multiplier");
    for (int i = 0; i < sized->type.field_count; i++)
        check_sized_type(checker, variable, &sized->fields[i]);
    if (sized->type.kind == TYPE_INT && variable->top_level &&
        (checker->block == BLOCK_PARAMETERS || checker->block == BLOCK_TRANSFORMED_PARAMETERS))
        check_discrete(checker, variable, sized);
}

void check_declaration(Checker *checker, Stmt *stmt) {
    if (stmt->sized != checker->last_sized)
        check_sized_type(checker, stmt->variable, stmt->sized);
    checker->last_sized = stmt->sized;
    if (stmt->value) {
        check_expression(checker, stmt->value);
        require_assignable(checker, stmt->value, stmt->variable->type, stmt->variable->span);
    }
}
