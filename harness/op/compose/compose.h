/* An op that a file composes of other ops, as docs/own-op.md describes. Its op_def serves like any other. */
#pragma once

#include "op/contract.h"

/* The files of an op of the user's, so that they load from one folder: a name, then its text, and so on. The op's own
 * file comes first. */
GStrv compose_flat_files(const op_def *op);

/* Whether an op, composed or not, rounds values to int8 by definition in this shape. Its kernels then declare no such
 * rounding. */
bool compose_quantises(const op_shape *shape);

/* What is known of a call's inputs, beyond their values. */
typedef struct {
    const op_data *data;          /* for its recipe and its sparse step */
    const ref_rounding *rounding; /* declared for each operand */
    bool rounded;                 /* and that changes some input */
} compose_inputs;

/* What op_def.reference does for a plain op. Fails if there is too little memory, or if the steps do not fit together
 * in this shape. */
bool compose_run(const op_call *call, const compose_inputs *inputs, GError **error);
