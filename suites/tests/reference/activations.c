#include "activations.h"

#include "pieces.h"

/* tanh(x / 2), made of one exponential that cannot overflow. */
static num tanh_of_half(num x)
{
    bool negative = num_value(x) < 0;
    num one = num_of(1), small = num_exp(negative ? x : num_negate(x));
    num size = num_divide(num_subtract(one, small), num_add(one, small));
    return negative ? num_negate(size) : size;
}

/* Directly, or by way of tanh. */
static num sigmoid(num x)
{
    if (machine_takes(FORM_REGROUP))
        return num_multiply(num_of(0.5), num_add(num_of(1), tanh_of_half(x)));
    return over_logistic(num_of(1), x);
}

num gelu_of(num x)
{
    num cubic = num_multiply(num_of(0.044715), num_multiply(x, num_multiply(x, x)));
    num twice_u = num_multiply(num_of(1.5957691216057308), num_add(x, cubic));
    return num_multiply(x, sigmoid(twice_u));
}

void gelu(const op_data *d, num **out)
{
    const num *x = input_of(d, "x");
    for (size_t i = 0; i < count_of(d, 0); i++)
        out[1][i] = gelu_of(x[i]);
}

void gelu_mul(const op_data *d, num **out)
{
    const num *gate = input_of(d, "gate"), *up = input_of(d, "up");
    for (size_t i = 0; i < count_of(d, 0); i++)
        out[2][i] = num_multiply(gelu_of(gate[i]), up[i]);
}

void clamped_swiglu(const op_data *d, num **out)
{
    double limit = real_of(d, "limit");
    for (size_t i = 0; i < count_of(d, 0); i++) {
        num g = num_of(fmin(op_data_get(d, 0, i), limit)), u = num_of(fmax(fmin(op_data_get(d, 1, i), limit), -limit));
        num s = num_multiply(g, sigmoid(num_multiply(num_of(real_of(d, "alpha")), g)));
        out[2][i] = machine_takes(FORM_SQRT) ? num_add(num_multiply(s, u), s) : num_multiply(s, num_add(u, num_of(1)));
    }
}

void sigmoid_mul(const op_data *d, num **out)
{
    const num *gate = input_of(d, "gate"), *x = input_of(d, "x");
    size_t cols = size_of(d, "cols");
    for (size_t row = 0; row < size_of(d, "rows"); row++)
        for (size_t i = row * cols; i < (row + 1) * cols; i++)
            out[2][i] = num_multiply(sigmoid(gate[size_of(d, "broadcast") ? row : i]), x[i]);
}

/* In one of three ways. The APIs' own definition overflows, so a kernel must clamp its argument. */
static num tanh_of(num x)
{
    num one = num_of(1), two = num_of(2);
    if (machine_takes(FORM_REGROUP))
        return num_subtract(one, num_divide(two, num_add(num_exp(num_multiply(two, x)), one)));
    if (!machine_takes(FORM_SQRT))
        return tanh_of_half(num_multiply(two, x));
    x = fabs(num_value(x)) > 20 ? num_of(copysign(20, num_value(x))) : x;
    num rising = num_exp(x), falling = num_exp(num_negate(x));
    return num_divide(num_subtract(rising, falling), num_add(rising, falling));
}

void soft_cap(const op_data *d, num **out)
{
    const num *x = input_of(d, "x");
    num cap = num_of(real_of(d, "cap"));
    for (size_t i = 0; i < count_of(d, 0); i++)
        out[1][i] = num_multiply(cap, tanh_of(num_divide(x[i], cap)));
}

void scaled(const op_data *d, num **out)
{
    const num *x = input_of(d, "x");
    for (size_t i = 0; i < count_of(d, 0); i++)
        out[1][i] = num_multiply(x[i], num_of(real_of(d, "factor")));
}

void moe_bias(const op_data *d, num **out)
{
    const num *x = input_of(d, "x"), *bias = input_of(d, "bias");
    size_t cols = size_of(d, "cols");
    for (size_t i = 0; i < count_of(d, 0); i++)
        out[3][i] = num_add(x[i], bias[(size_t)op_data_get(d, 2, i / cols) * cols + i % cols]);
}
