/* The evaluator's state, and what its files need of one another. */
#pragma once

#include "trace/terms.h"

/* A branch on a traced value runs both arms. `live` is the condition under which the current statement really runs:
 * a plain 1 or 0 until such a branch is met. Assignments select on it, and checks and target += are masked by it. */
typedef struct {
    Value value;
    Real declared_under;
} Slot;

typedef struct Frame {
    Slot *slots;
    const Function *function; /* NULL for the program's own blocks */
    bool in_library;
    Real outer; /* the condition under which the function was called */
    Real live;
    Real returned, broken, continued; /* the conditions under which these have happened */
    Value result;
    unsigned returns, exits; /* how many return statements, and returns, breaks and continues, have run */
} Frame;

/* The user's loops and calls that are under way, innermost first, for messages. */
typedef struct Activity {
    const struct Activity *enclosing;
    const Slot *counter; /* NULL for a call */
    const char *name;
    Span span;
    int element; /* which one a loop over a container is at, since two may be equal */
} Activity;

/* The user's expression that is being worked out, for messages. */
typedef struct {
    Span span;
    const char *subject;
    const Expr *call;
    const Value *arguments;
} Site;

typedef struct Checkpoint Checkpoint;
typedef struct Batch Batch;

/* All that a jump out of nested calls must put back. */
typedef struct {
    Frame *frame;
    Site site;
    const Activity *activity;
    Checkpoint *masked;  /* takes a failure under a traced condition */
    Checkpoint *by_rows; /* takes a function on columns that turns out to need one row at a time */
    size_t width;        /* rows that a scalar stands for */
    size_t row;          /* the element being worked on or found at fault, from 1; 0 if none */
    int masked_calls;
    uint32_t turn_loop; /* see Turn */
    const Slot *turn_counter;
    double repeats; /* the passes that the `for` loops around are bound to make, multiplied; 0 if none are */
} Place;

struct Checkpoint {
    jmp_buf jump;
    Place place;
};

struct Tracer {
    Context context; /* first, so that the library's context is the tracer */
    TraceSetup setup;
    Place place;
    Frame program_frame;
    Effects effects;
    Stop stop;
    const DataItem *reading;  /* while its bounds are checked, for messages */
    bool has_missing;         /* values, in the data */
    size_t longest_data;      /* the most values in a variable of the data block */
    Batch *batch;             /* while a loop runs on columns */
    uint32_t turn_loops;      /* so far */
    const Expr *library_call; /* the call of the intrinsic that is running */
    double draws, while_passes, work;
    uintptr_t stack_base;
};

#define ZERO real_number(0)
#define ONE real_number(1)

/* tracer.c */
void tracer_enter(Tracer *tracer); /* at each entry from outside */
_Noreturn void tracer_halt(Tracer *tracer, Stop stop, const char *format, ...) PRINTF_LIKE(3);
_Noreturn void tracer_fail(Tracer *tracer, Stop stop, const char *message);
Real tracer_condition(Tracer *tracer);
/* A truth value, made plain where the tracer can. */
Real tracer_decide(Tracer *tracer, Real x);
/* The same for a condition that the user's program branches on. */
Real tracer_branch(Tracer *tracer, Real x);
double tracer_number(Tracer *tracer, Real x);
_Noreturn void tracer_untraceable(Tracer *tracer);
void tracer_add(Tracer *tracer, Real *total, Real x);
static inline void tracer_point_at(Tracer *tracer, Span span) {
    if (!tracer->place.frame->in_library)
        tracer->place.site = (Site){.span = span};
}

/* message.c */
const char *number_text(Tracer *tracer, double x);
const char *value_text(Tracer *tracer, Value x);
const char *items_text(Tracer *tracer, const Value *items, int count);
const char *span_text(Tracer *tracer, Span span);
/* "name[2, 3]" for an element of x; just the name for a scalar. */
const char *element_name(Tracer *tracer, const char *name, Value x, size_t position);
void message_write(Tracer *tracer, const char *message);

/* expression.c */
Value evaluate(Tracer *tracer, const Expr *expr);
int evaluate_int(Tracer *tracer, const Expr *expr);
Value *evaluate_all(Tracer *tracer, Expr *const *exprs, int count);
Value apply_operator(Tracer *tracer, Operator op, Value *operands, int count);

/* convert.c */
Value promote(Tracer *tracer, Value x, const Type *type);
Value value_select(Tracer *tracer, Real condition, Value then, Value otherwise);
Value value_detached(Tracer *tracer, Value x); /* a copy that shares no cells with any variable */
Value reshape_parts(Tracer *tracer, Value x, Shape shape);

/* index.c */
typedef struct {
    enum { PICK_ONE, PICK_RANGE, PICK_LIST } kind;
    Real at;
    int from, to;
    bool open_ended;
    const Real *list;
    int count;
} Pick;
Pick evaluate_pick(Tracer *tracer, const Index *index);
Value index_read(Tracer *tracer, Value x, const Pick *picks, int count, const Expr *named);
/* Writes to a variable's tensor where `condition` holds. */
void index_write(Tracer *tracer, Value variable, const Pick *picks, int count, Value x, Real condition,
                 const char *name);

/* assign.c */
void declare(Tracer *tracer, const Stmt *declaration);
void assign(Tracer *tracer, const Stmt *assignment);
Shape sized_shape(Tracer *tracer, const SizedType *sized, const Shape *enclosing);
bool type_is_complex(const Type *type);
Form type_form(const Type *type);

/* statement.c */
void execute(Tracer *tracer, const Stmt *stmt);
bool loop_pass(Tracer *tracer, const Stmt *body); /* false when no lane goes on */

/* work.c: each halts a program that would not end in any useful time. */
void work_count(Tracer *tracer, const Stmt *body, double runs); /* of a loop's body or a function's */
void work_foresee(Tracer *tracer, const Stmt *loop, double passes);
void work_count_while(Tracer *tracer, const Stmt *loop, int passes_so_far);

/* batch.c */
bool batch_loop(Tracer *tracer, const Stmt *loop, int64_t first, int64_t last); /* false if it did nothing */
_Noreturn void batch_abandon(Tracer *tracer, Real differing);
/* An output of the loop holds one pass's part, so the loop variable's place in its indices becomes 1. */
void batch_redirect(const Tracer *tracer, Value x, Pick *picks);

/* Runs a job once for that many passes. False if it needs them one by one; it has then had no effect. */
bool batch_job(Tracer *tracer, size_t passes, void (*job)(Tracer *tracer, void *closure), void *closure);

/* stacks.c */
Value batch_stack(Tracer *tracer,
                  Value x); /* within a batch: an array of x's value in each pass, in the graph's arena */
Value batch_unstack(Tracer *tracer, Value array, Shape element); /* before a batch: the reverse */

/* call.c */
Value call_function(Tracer *tracer, const Function *function, const Value *arguments, bool in_library);
Value call_named(Tracer *tracer, const char *name, const Value *arguments, int count);
Value call_builtin(Tracer *tracer, const Builtin *builtin, const Value *arguments, int count);
Value evaluate_call(Tracer *tracer, const Expr *call);
/* Runs a user's call on evaluated arguments. */
Value apply_call(Tracer *tracer, const Expr *call, const Value *arguments);

/* apart.c: see Context. */
bool run_apart(Context *context, Graph *graph, Evaluation *at_hand, void (*job)(Context *, void *), void *closure,
               Real *failures);

/* overload.c: false if no Stan definition, native or primitive of the name fits. */
bool builtin_apply(Tracer *tracer, const Builtin *builtin, const Value *arguments, int count, Value *result);

/* distribution.c */
Value call_distribution(Tracer *tracer, const Builtin *builtin, const Value *arguments, int count);
Value term_untruncated(Tracer *tracer, const Term *term); /* the log densities, or their sum */
void execute_tilde(Tracer *tracer, const Stmt *stmt);

/* input.c */
void read_data_block(Tracer *tracer, const Dataset *data); /* reports all its faults together */
/* " in row 7, column 'age' of a.csv" for an element of the variable being read from a table; otherwise "". */
const char *cell_text(Tracer *tracer, Value x, size_t position);

/* missing.c: a call's arguments without the observations that are missing; NULL if all are. */
const Value *drop_missing(Tracer *tracer, const Expr *call, const Value *arguments);

/* constraint.c */

/* The position of an element of `ok` that is known to be false; the rest become checks. */
bool find_violation(Tracer *tracer, Value ok, size_t *position);

/* terms.c */
bool term_is_vectorised(const Term *term); /* even if only over one observation */
/* An array with a result for each observation, of which there must be some. */
Value term_map(Tracer *tracer, const Term *term, Value (*apply)(Tracer *tracer, const Term *one));

/* record.c: each record_ function gives its value with a mark on it. */
Term term_describe(Tracer *tracer, const Expr *call, const Value *arguments);
Value record_call(Tracer *tracer, const Expr *call, const Value *arguments, Value result);
Real record_truncated(Tracer *tracer, const Term *term, Real density);
Real record_increment(Tracer *tracer, const Stmt *stmt, Value added, Real total);
/* The sum of x over the passes of a loop on columns. */
Real record_passes(Tracer *tracer, Real x, size_t passes);
