/* What several formulas share. */
#pragma once

#include "machine.h"
#include "op/data.h"

size_t size_of(const op_data *d, const char *variable); /* 0 if the op has no such variable */
double real_of(const op_data *d, const char *variable);
size_t count_of(const op_data *d, int operand);

/* An input of a plain type, or NULL if it is absent. */
const num *input_of(const op_data *d, const char *name);

num product_of_three(num a, num b, num c);

/* numerator / (1 + exp(-x)), the usual way, which overflows, or one that does not. */
num over_logistic(num numerator, num x);
num silu_times(num gate, num up);

/* RoPE for token t, by the op's table, or by the true angles on an exact machine. */
void turn_heads(const op_data *d, size_t t, size_t n_heads, const num *x, num *y);

num rms_gain(const op_data *d, size_t n, const num *x);
