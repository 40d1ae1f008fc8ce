/* Gives each expression its type and each call its function, and enforces the rules of the blocks. */
#pragma once

#include "lang/compiler.h"
#include "lang/types.h"

typedef struct {
    Compiler *compiler;
    Arena *arena;
    BlockKind block;
    const Function *function; /* whose body is being checked, or NULL */
    bool in_top_level_size;
    int loop_depth;
    LIST(const Variable *) assigned; /* by each assignment so far */
    LIST(const Expr *) likelihoods;  /* the functions given to Laplace approximations */
    const Expr *absent_call;
    const SizedType *last_sized; /* `real a, b;` shares one, which is checked once */
} Checker;

/* How a statement can end. */
typedef enum { FLOW_GOES_ON, FLOW_RETURNS, FLOW_BREAKS } Flow;

/* The outcome of matching arguments against the overloads of a name. */
typedef struct {
    int cost; /* NO_FIT when none fits */
    bool ambiguous;
    Type result;
    const Function *function;     /* NULL for a built-in */
    const Function *callbacks[2]; /* for the arguments that name functions, in order */
    const Expr *misfit;           /* the furthest argument at which an overload of the right length failed */
    bool misfit_needs_data;
} Match;

/* check_program.c */
void check_program(Compiler *compiler, Program *program);

/* check_statement.c */
Flow check_statement(Checker *checker, Stmt *stmt);

/* check_declaration.c */
void check_declaration(Checker *checker, Stmt *stmt);

/* check_assignment.c */
void check_assignment(Checker *checker, Stmt *stmt);
/* Whether the expression reads any variable in checker->assigned, from the place `first` on. */
bool reads_assigned(const Checker *checker, const Expr *expr, size_t first);
void require_assignable(Checker *checker, const Expr *value, Type type, Span place);

/* check_expression.c */
void check_expression(Checker *checker, Expr *expr);
void check_int(Checker *checker, Expr *expr, const char *role); /* the expression may be NULL */
_Noreturn void refuse_type(Checker *checker, const Expr *expr, const char *role, const char *wanted);
Type operator_result(Checker *checker, Operator op, Expr **operands, int count); /* or TYPE_UNKNOWN */
_Noreturn void refuse_operands(Checker *checker, Span span, Operator op, Expr **operands, int count);

/* check_call.c */
void check_call(Checker *checker, Expr *call);
void check_tilde(Checker *checker, Stmt *stmt);

void require_target(Checker *checker, Span span, const char *what);
void require_jacobian(Checker *checker, Span span, const char *what);

/* check_laplace.c */
void note_call(Checker *checker, const Expr *call);
void check_likelihoods(Checker *checker);

/* overloads.c */
Match match_builtins(Checker *checker, Symbol *symbol, Expr **arguments, int count);
Match match_overloads(Checker *checker, Symbol *symbol, Expr **arguments, int count);
bool names_function(Checker *checker, Symbol *symbol);

/* call_errors.c */
_Noreturn void refuse_unknown_function(Checker *checker, const Expr *call);
_Noreturn void refuse_unknown_distribution(Checker *checker, const Expr *call);
_Noreturn void refuse_arguments(Checker *checker, const Expr *call, Symbol *symbol, const Match *match);
