/* A step of a composed op. A "formula" is an expression over the composed op's variables, and a "part" is the op that a
 * step calls. All strings are interned. */
#pragma once

#include "op/op.h"

enum { NONE = -1 };

typedef struct {
    int value;             /* NONE if the part's operand is left out */
    const char *from, *to; /* formulas, if only these columns are meant */
} compose_argument;

typedef struct {
    const op_def *part;
    const char *written; /* the part's name, or its file */
    int line;
    /* Two formulas, of which NULL always holds. Unless `when` does, the step is not there at all: it is the other side
     * of an `else`, or only feeds that. Unless `condition` does, its result is its first argument. */
    const char *when, *condition;
    bool follows_else;                      /* so another step gives the same results, and the values name this one */
    const char *variable[OP_MAX_VARIABLES]; /* by the part's variable: a formula, or NULL for its plain form */
    compose_argument in[OP_MAX_OPERANDS];   /* these two by the part's operand */
    int out[OP_MAX_OPERANDS];
    int site[OP_MAX_SITES]; /* by the part's site: the composed op's */
} compose_step;
