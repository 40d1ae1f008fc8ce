/* The typed tree of a Stan program. It lives in one arena and does not change once checked. */
#pragma once

#include <stdbool.h>

#include "base/source.h"

/* Limits that bound every recursive walk of the tree. */
enum {
    NESTING_MAX = 500,   /* brackets, blocks and `else if` arms within one another */
    HEIGHT_MAX = 5000,   /* operations within one another, such as the terms of one sum */
    ARRAY_RANK_MAX = 10, /* dimensions of one array */
};

typedef enum {
    TYPE_UNKNOWN, /* expressions in library functions, which are typed as they run */
    TYPE_VOID,
    TYPE_INT,
    TYPE_REAL,
    TYPE_VECTOR,
    TYPE_ROW_VECTOR,
    TYPE_MATRIX,
    TYPE_COMPLEX,
    TYPE_COMPLEX_VECTOR,
    TYPE_COMPLEX_ROW_VECTOR,
    TYPE_COMPLEX_MATRIX,
    TYPE_TUPLE,
    TYPE_FUNCTION,
} TypeKind;

typedef struct Type {
    TypeKind kind;
    int array_rank;
    int field_count; /* of a tuple */
    const struct Type *fields;
} Type;

typedef enum {
    BLOCK_FUNCTIONS,
    BLOCK_DATA,
    BLOCK_TRANSFORMED_DATA,
    BLOCK_PARAMETERS,
    BLOCK_TRANSFORMED_PARAMETERS,
    BLOCK_MODEL,
    BLOCK_GENERATED_QUANTITIES,
    BLOCK_COUNT,
} BlockKind;

typedef struct Expr Expr;
typedef struct Stmt Stmt;
typedef struct Function Function;

/* A declared variable, loop variable or function argument. */
typedef struct {
    const char *name;
    Span span;
    Type type;
    BlockKind block;
    bool top_level; /* declared directly in a block other than the model block */
    bool data_only; /* an argument marked `data` */
    bool read_only; /* an argument or a loop variable */
    int slot;       /* in its function's frame, or in the program's; no two variables of a frame share one */
} Variable;

typedef enum {
    OPERATOR_NONE, /* plain assignment */
    OPERATOR_ADD,
    OPERATOR_SUBTRACT,
    OPERATOR_MULTIPLY,
    OPERATOR_DIVIDE,
    OPERATOR_INT_DIVIDE,
    OPERATOR_MODULUS,
    OPERATOR_LEFT_DIVIDE,
    OPERATOR_ELEMENT_MULTIPLY,
    OPERATOR_ELEMENT_DIVIDE,
    OPERATOR_POWER,
    OPERATOR_ELEMENT_POWER,
    OPERATOR_OR,
    OPERATOR_AND,
    OPERATOR_EQUAL,
    OPERATOR_NOT_EQUAL,
    OPERATOR_LESS,
    OPERATOR_LESS_EQUAL,
    OPERATOR_GREATER,
    OPERATOR_GREATER_EQUAL,
    OPERATOR_NEGATE,
    OPERATOR_PLUS,
    OPERATOR_NOT,
    OPERATOR_TRANSPOSE,
} Operator;

/* `i` and `is` have only `at`; a range has `from` and `to`, each NULL when left out. */
typedef struct {
    Expr *at, *from, *to;
} Index;

typedef enum {
    EXPR_INT,         /* number */
    EXPR_REAL,        /* number */
    EXPR_IMAGINARY,   /* number */
    EXPR_STRING,      /* name holds the text; only in print, reject, fatal_error and library functions */
    EXPR_VARIABLE,    /* name, variable */
    EXPR_FUNCTION,    /* name, function: a user's function passed to a solver */
    EXPR_CALL,        /* name, operands; function is NULL for a built-in. Names stay as written (normal_lupdf). */
    EXPR_OPERATOR,    /* op, one or two operands */
    EXPR_CONDITIONAL, /* three operands */
    EXPR_INDEX,       /* operands[0], indices */
    EXPR_FIELD,       /* operands[0], field */
    EXPR_ARRAY,       /* {operands} */
    EXPR_ROW,         /* [operands] */
    EXPR_TUPLE,       /* (operands) */
    EXPR_TARGET,      /* target() */
} ExprKind;

/* Promotions are not written into the tree: the evaluator promotes a value to the type that receives it. */
struct Expr {
    ExprKind kind;
    Operator op;
    int operand_count, index_count;
    Expr **operands;
    Index *indices;
    double number;
    const Variable *variable;
    const Function *function; /* the definition, never a forward declaration */
    const char *name;
    int field;      /* from 0 */
    bool data_only; /* involves no parameter, judged by declarations */
    bool bracketed; /* written in parentheses */
    int height;     /* of the tree below, at most HEIGHT_MAX */
    Type type;
    Span span;
};

/* A declared type with its sizes and constraint. */
typedef struct SizedType {
    Type type;
    Span span;
    Expr **array_sizes; /* type.array_rank of them */
    /* A vector has only rows and a row vector only columns; a matrix has both, even if it was declared with one. */
    Expr *rows, *columns;
    const char *constraint; /* the type's keyword for simplex, cov_matrix and their kind; otherwise NULL */
    Expr *lower, *upper, *offset, *multiplier;
    struct SizedType *fields; /* type.field_count of them */
} SizedType;

typedef enum {
    STMT_DECLARE,     /* variable, sized, value or NULL; `real a, b;` is two of these */
    STMT_ASSIGN,      /* target, op, value; the target is built of variables, indexing, fields and tuples */
    STMT_CALL,        /* value */
    STMT_TILDE,       /* value: a call of NAME_lpdf or NAME_lpmf with the variate first; truncation or NULL */
    STMT_TARGET,      /* target += value */
    STMT_JACOBIAN,    /* jacobian += value */
    STMT_IF,          /* value, body, otherwise or NULL */
    STMT_WHILE,       /* value, body */
    STMT_FOR,         /* variable, value, last, body */
    STMT_FOREACH,     /* variable, value, body */
    STMT_BLOCK,       /* statements; also `;` and profile blocks */
    STMT_RETURN,      /* value or NULL */
    STMT_BREAK,       /* no fields */
    STMT_CONTINUE,    /* no fields */
    STMT_PRINT,       /* items */
    STMT_REJECT,      /* items */
    STMT_FATAL_ERROR, /* items */
} StmtKind;

/* T[lower, upper]; either may be NULL. A user's distribution brings the functions that the bounds need. */
typedef struct {
    Expr *lower, *upper;
    const Function *lcdf, *lccdf;
} Truncation;

struct Stmt {
    StmtKind kind;
    Operator op;
    bool changes_range; /* a loop whose body assigns to a variable in its last bound or its container */
    Expr *target, *value, *last;
    Stmt *body, *otherwise;
    Variable *variable;
    SizedType *sized;
    Truncation *truncation;
    int count; /* of statements or items */
    Stmt **statements;
    Expr **items;
    Span span;
};

struct Function {
    const char *name;
    Span span;
    Type result;
    int argument_count;
    Variable *arguments; /* in slots 0, 1, ... */
    Stmt *body;
    int slot_count;
};

typedef struct {
    Span directive;
    const Source *source;
} Inclusion;

typedef struct {
    const Source *source;
    size_t inclusion_count;
    const Inclusion *inclusions; /* in the order in which they are met */
    Stmt *blocks[BLOCK_COUNT];   /* each a STMT_BLOCK, empty when the program has none */
    int slot_count;
    int function_count;
    Function **functions;
    const Expr *absent_call; /* the first call of a function that Posterity cannot run, if any */
    int warning_count;
    const char **warnings;
} Program;
