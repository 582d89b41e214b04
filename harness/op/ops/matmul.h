/* What the ops that multiply by a weight matrix share. */
#pragma once

#include "op/ops/notation.h"
#include "op/sweep.h"

/* Fills the activations with whole numbers: as large, and with as few zeros, as keeps every sum exact in f32. The
 * weights are the op's first operand, and the activations the next one that has k columns. */
void op_fill_grid(op_data *data, rng *r);

/* Takes the first operand's E8M0 scales or E4M3 values to the ends of their range, row by row. */
void op_fill_extreme_weights(op_data *data, rng *r);

/* An op_def.sweep. The weights are the first operand, with m rows for each product, and the activations are x or q. */
void op_sweep_matmul(op_sweep *s);

/* For a reference to call last. A kernel with f16 sums may add up a block, or a row that has `row_scales`, before it
 * scales it, and may overflow or flush there. */
void op_allow_unscaled_sums(const op_call *call, const ref_value *row_scales);

/* Value recipes for an op with operands W and X. */
/* clang-format off */
#define OP_MATMUL_RECIPES                                                                                              \
    {"ones", .draw = {[W] = CONSTANT(1), [X] = CONSTANT(1)}, .step = op_unit_step, .simple = true},                    \
    {"grid", .draw = {[W] = SIGNED(1, 8)}, .finish = op_fill_grid, .step = op_unit_step},                              \
    {"uniform", .noise = true},                                                                                        \
    {"large", .draw = {[W] = UNIFORM(4, 8), [X] = UNIFORM(300, 1e4)}},                                                 \
    {"outliers", .draw = {[X] = OUTLIERS(1, 2e5)}},                                                                    \
    {"tiny", .draw = {[W] = UNIFORM(-0x1p-14, 0x1p-14), [X] = UNIFORM(-0x1p-20, 0x1p-20)}},                            \
    {"octaves", .draw = {[W] = OCTAVES(-20, 8), [X] = OCTAVES(-30, 30)}}
#define OP_MATMUL_TILED TILED(.draw = {[W] = SIGNED(1, 8)}, .finish = op_fill_grid, .step = op_unit_step)
#define OP_MATMUL_EXTREMES {"extremes", .by_name = true, .draw = {[W] = OCTAVES(0, 0)}, .finish = op_fill_extreme_weights}

/* The same for an op with operands W, Q and D, which takes what quantize_q8 gives. */
#define OP_Q8_GRID .draw = {[W] = SIGNED(1, 8), [D] = SIGNED(1, 1)}, .finish = op_fill_grid, .step = op_unit_step
#define OP_Q8_RECIPES                                                                                                  \
    {"ones", .draw = {[W] = CONSTANT(1), [Q] = CONSTANT(1), [D] = CONSTANT(1)}, .step = op_unit_step, .simple = true}, \
    {"grid", OP_Q8_GRID},                                                                                              \
    {"uniform", .draw = {[Q] = INTEGERS(-127, 127)}, .noise = true},                                                   \
    {"large", .draw = {[W] = UNIFORM(4, 8), [Q] = INTEGERS(100, 127), [D] = UNIFORM(3, 100)}},                         \
    {"octaves", .draw = {[W] = OCTAVES(-20, 8), [Q] = INTEGERS(-127, 127), [D] = OCTAVES(-30, 30)}},                   \
    TILED(OP_Q8_GRID)

/* Its optional variable `type`: any format whose weights are whole numbers and scales. */
#define OP_Q8_WEIGHT_TYPE                                                                                              \
    {"type", "of the weights", OP_TYPE, .plain = "q4_0",                                                               \
     .types = (OP_WEIGHT_TYPES | OP_NEWER_WEIGHT_TYPES) & ~(OP_FLOAT_TYPES | 1 << REF_FP8_F32)}
/* clang-format on */
