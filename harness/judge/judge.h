/* The three gates that look at values: bound, exact and noise. */
#pragma once

#include "judge/verdict.h"
#include "op/oracle.h"

/* Judges dense outputs, by operand, against the oracle's. `recipe` says whether the exact and noise gates apply; with
 * NULL, as for a model's own values, only the bound does. A case whose bounds hide its signal is a skip. */
void judge_outputs(const op_data *data, const op_expected *expected, uint8_t *const *got, const op_recipe *recipe,
                   const op_contract *contract, test_verdict *verdict);
