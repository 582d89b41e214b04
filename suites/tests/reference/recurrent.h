/* The formulas of recurrent layers. */
#pragma once

#include "formulas.h"

formula_run causal_conv, delta_gates, l2_norm, gated_norm;

/* Token by token, or with FORM_ONLINE in chunks, as gated_delta_in_chunks() takes them. */
formula_run gated_delta;

/* A chunk's d come from a triangular system. With FORM_REGROUP its matrix is inverted, and applied to the values and
 * to the keys before the state is known, as most engines do. Otherwise it is solved by forward substitution. */
void gated_delta_in_chunks(const op_data *d, size_t size, num **out);
