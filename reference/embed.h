#pragma once

#include "reference/matmul.h"

/* y[t] = row tokens[t] - first of the table. A token outside the table keeps its row of `prior`; where that is NULL,
 * such a token is a fault of the case, and gives NaN. */
void ref_embed(const ref_arith *arith, const ref_matrix *table, size_t first, size_t n_tokens, const ref_value *tokens,
               const ref_value *prior, ref_value *y);
