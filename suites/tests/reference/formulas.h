/* Each op written out again on the current machine (machine.h). These share no arithmetic with reference/. */
#pragma once

#include "machine.h"

/* Fills the outputs, by operand. */
typedef void formula_run(const op_data *data, num **out);

typedef struct {
    const char *op;
    formula_run *run;
    double precision; /* how near the oracle's doubles come to the truth, as a share of the terms; default 1e-12 */
    bool cancels;     /* the oracle does not give the terms' size, so the largest output stands for it */
    bool exact;       /* it does no arithmetic that rounds */
} formula;

extern const formula formulas[];
extern const int FORMULAS;
