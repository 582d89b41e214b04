/* What the ops that multiply by a weight matrix share. */
#pragma once

#include "op/op.h"

/* Makes `x` whole numbers, as large and as dense as keeps the sums over `w` exact. */
void op_fit_grid(op_data *data, int w, int x, rng *r);

/* Value recipes for weights in operand W and activations in operand X. `fit` calls op_fit_grid(). */
#define OP_MATMUL_RECIPES(W, X, fit)                                                                                   \
    {"ones", {[W] = {OP_DRAW_CONSTANT, 1}, [X] = {OP_DRAW_CONSTANT, 1}}, .step = op_unit_step, .simple = true},        \
        {"grid", {[W] = {OP_DRAW_SIGNED, 1, 8}}, .finish = (fit), .step = op_unit_step}, {"uniform", .noise = true},   \
        {"large", {[W] = {OP_DRAW_UNIFORM, 4, 8}, [X] = {OP_DRAW_UNIFORM, 300, 1e4}}},                                 \
        {"outliers", {[X] = {OP_DRAW_OUTLIERS, 1, 2e5}}},                                                              \
        {"tiny", {[W] = {OP_DRAW_UNIFORM, -0x1p-14, 0x1p-14}, [X] = {OP_DRAW_UNIFORM, -0x1p-20, 0x1p-20}}},            \
    {                                                                                                                  \
        "octaves",                                                                                                     \
        {                                                                                                              \
            [W] = {OP_DRAW_OCTAVES, -20, 8}, [X] = { OP_DRAW_OCTAVES, -30, 30 }                                        \
        }                                                                                                              \
    }
