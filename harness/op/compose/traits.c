#include "op/compose/traits.h"

#include "op/ops/notation.h"
#include "op/shape.h"
#include "reference/norm.h"

static double gain_error(const op_call *call, size_t row)
{
    const op_def *op = call->shape->op;
    size_t cols = op_size(call->shape, op_find_variable(op, "cols", NULL));
    double eps = op_real(call->shape, op_find_variable(op, "eps", NULL));
    ref_value gain = ref_rms_gain(call->arith, cols, eps, call->site[0], call->in[0] + row * cols);
    return gain.bound / gain.value;
}

static const compose_traits table[] = {
    {"add", .elementwise = true, .transparent = true, .exact = true, .neutral = CONSTANT(0), .keeps_sums = true},
    {"multiply", .elementwise = true, .transparent = true, .exact = true, .neutral = CONSTANT(1)},
    {"negate", .elementwise = true, .transparent = true, .keeps_sums = true},
    {"convert", .elementwise = true, .transparent = true, .exact = true, .keeps_sums = true},
    {"cache_store", .keeps_sums = true},
    {"silu_mul", .elementwise = true},
    {"gelu", .elementwise = true},
    {"gelu_mul", .elementwise = true},
    {"clamped_swiglu", .elementwise = true},
    {"sigmoid_mul", .elementwise = true},
    {"soft_cap", .elementwise = true},
    {"scale", .elementwise = true},
    {"rms_norm", .transparent = true, .neutral = SIGNED(1, 1), .row_error = gain_error},
    {"quantize_q8", .quantises = true, .scaling_input = "x", .scaled_output = "d"},
    {"gemv_q4_0_q8", .scaling_input = "d", .scaled_output = "y"},
    {"gemv_q8", .scaling_input = "d", .scaled_output = "y"},
    {"moe_gemv_q8", .scaling_input = "d", .scaled_output = "y"},
};

const compose_traits *compose_traits_of(const op_def *op)
{
    static const compose_traits none = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(table); i++)
        if (g_str_equal(table[i].op, op->name))
            return &table[i];
    return &none;
}
