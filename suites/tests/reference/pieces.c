#include "pieces.h"

#include "op/shape.h"

size_t size_of(const op_data *d, const char *variable)
{
    int index = op_find_variable(d->shape.op, variable, NULL);
    return index < 0 ? 0 : op_size(&d->shape, index);
}

double real_of(const op_data *d, const char *variable)
{
    return op_real(&d->shape, op_find_variable(d->shape.op, variable, NULL));
}

size_t count_of(const op_data *d, int operand)
{
    return d->extent[operand].rows * d->extent[operand].cols;
}

const num *input_of(const op_data *d, const char *name)
{
    int operand = op_find_operand(d->shape.op, name, NULL);
    if (operand < 0 || !d->bytes[operand])
        return NULL;
    num *values = num_array(count_of(d, operand));
    const ref_format *format = &ref_formats[d->extent[operand].type];
    const uint8_t *block = d->bytes[operand];
    for (size_t i = 0; i < count_of(d, operand); i += format->block_values, block += format->block_bytes) {
        double decoded[REF_LARGEST_BLOCK], magnitudes[REF_LARGEST_BLOCK];
        format->decode(block, 1, decoded, magnitudes);
        for (size_t j = 0; j < format->block_values; j++)
            values[i + j] = num_of(decoded[j]);
    }
    return values;
}

num product_of_three(num a, num b, num c)
{
    return machine_takes(FORM_REGROUP) ? num_multiply(num_multiply(a, c), b) : num_multiply(num_multiply(a, b), c);
}

num over_logistic(num numerator, num x)
{
    if (machine_takes(FORM_ONLINE) && mpfr_sgn(x) < 0)
        return num_divide(num_multiply(numerator, num_exp(x)), num_add(num_of(1), num_exp(x)));
    return num_divide(numerator, num_add(num_of(1), num_exp(num_negate(x))));
}

num silu_times(num gate, num up)
{
    if (machine_takes(FORM_SQRT))
        return num_multiply(over_logistic(gate, gate), up);
    return product_of_three(gate, over_logistic(num_of(1), gate), up);
}

/* What YaRN divides a pair's frequency by: the harmonic mean of 1 and the stretch, weighted by the ramp. */
static double stretch_of(const op_data *d, size_t pair)
{
    double low = real_of(d, "ramp_low"), high = real_of(d, "ramp_high"), stretch = real_of(d, "stretch");
    double at = CLAMP((double)pair, low, high);
    return stretch * (high - low) / (stretch * (high - at) + (at - low));
}

void turn_heads(const op_data *d, size_t t, size_t n_heads, const num *x, num *y)
{
    const num *factors = input_of(d, "factors");
    int positions = size_of(d, "listed") ? op_find_operand(d->shape.op, "positions", NULL) : -1;
    double position = positions < 0 ? (double)(size_of(d, "pos") + t) : op_data_get(d, positions, t);
    int table = op_find_operand(d->shape.op, "table", NULL);
    size_t head_dim = size_of(d, "head_dim"), n_rot = d->extent[table].cols;
    for (size_t i = 0; i < n_heads * head_dim; i++)
        y[i] = x[i];
    for (size_t i = 0; i < n_rot / 2; i++) {
        num turn[] = {num_of(op_data_get(d, table, t * n_rot + 2 * i)),
                      num_of(op_data_get(d, table, t * n_rot + 2 * i + 1))};
        if (machine_is_exact()) {
            double divisor = (factors ? num_value(factors[i]) : 1) * stretch_of(d, i);
            num_turn(position, real_of(d, "base"), i, n_rot, divisor, turn);
            for (size_t j = 0; j < 2; j++)
                turn[j] = num_multiply(turn[j], num_of(real_of(d, "magnitude")));
        }
        size_t a = size_of(d, "half_split") ? i : 2 * i, b = size_of(d, "half_split") ? i + n_rot / 2 : a + 1;
        for (size_t at = 0; at < n_heads * head_dim; at += head_dim) {
            y[at + a] = num_dot(2, turn, (num[]){x[at + a], num_negate(x[at + b])});
            y[at + b] = num_dot(2, turn, (num[]){x[at + b], x[at + a]});
        }
    }
}

num rms_gain(const op_data *d, size_t n, const num *x)
{
    return num_rsqrt(num_add(num_divide(num_dot(n, x, x), num_of((double)n)), num_of(real_of(d, "eps"))));
}
