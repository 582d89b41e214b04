/* Functions of single values. Sums and products of two are bound.h's. */
#pragma once

#include "reference/bound.h"

/* A value that a kernel only passes on. It stays exact, unless it is subnormal and so may be flushed. */
ref_value ref_moved(ref_value x);

/* a * b * c, in any order. */
ref_value ref_times3(const ref_arith *arith, ref_value a, ref_value b, ref_value c);

/* All that exp(x) may err by, as a shift of x, which unlike the exponential cannot overflow. */
double ref_exp_shift(const ref_arith *arith, ref_value x);

/* 1 / (1 + exp(-x)), also as exp(x) / (1 + exp(x)) below 0. An exponential that overflows may give 0. */
ref_value ref_sigmoid(const ref_arith *arith, ref_value x);

/* gate * sigmoid(gate) * up, also as gate / (1 + exp(-gate)) * up. */
ref_value ref_silu_mul(const ref_arith *arith, ref_value gate, ref_value up);

/* What a sigmoid may err by, absolutely, as (1 + tanh(x / 2)) / 2: tanh is a difference over a sum, and 1 + tanh
 * cancels. */
double ref_tanh_form_error(const ref_arith *arith);

/* a + b. A sum of products stays one, and its S gains the other's magnitude. */
ref_value ref_plus_term(const ref_arith *arith, ref_value a, ref_value b);
