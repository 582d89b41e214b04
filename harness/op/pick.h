/* Chooses shapes: random ones that favour boundary sizes, and the nearest to a listed one that a kernel accepts. */
#pragma once

#include "op/contract.h"

typedef struct {
    const op_contract *contract;
    const op_shape *pinned; /* NULL, or an unfinished shape whose given variables keep their values */
    double budget;          /* the most work that an unpinned shape may take */
} op_picker;

/* A shape's cost to check: its flops, and the values that the oracle handles. */
double op_shape_work(const op_shape *shape);

/* A random shape that the contract accepts. False if none was found. */
bool op_pick_shape(const op_picker *picker, rng *r, op_shape *shape);

/* Makes an unfinished shape into the nearest one found that the contract accepts, with the variables in `keep` as
 * they are. */
bool op_bend_shape(const op_contract *contract, uint64_t keep, rng *r, op_shape *shape);

/* The same, as the best of several tries: at a large shape, a size that grows needlessly is costly. */
bool op_bend_shape_least(const op_contract *contract, rng *r, op_shape *shape);

/* A random recipe that is not `simple`. */
int op_pick_recipe(const op_def *op, rng *r);

/* The recipe whose values are most like a model's: "uniform", or else the first that is not exact. */
int op_usual_recipe(const op_def *op);
