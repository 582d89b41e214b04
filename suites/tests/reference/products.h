/* The formulas of the ops that read weights, and of the quantising that feeds some of them. */
#pragma once

#include "formulas.h"

formula_run gemv_q4_0, matmul, moe_gemv, embed;
formula_run quantize_q8, gemv_q8;

/* A row of the weights in operand `w`, times values, or times what quantize() gives. */
num row_times(const op_data *d, int w, size_t row, const num *x);
num row_times_q8(const op_data *d, int w, size_t row, const num *q, const num *scales);

/* Gives q before its rounding. */
void quantize(size_t n, const num *x, num *q, num *scales);
