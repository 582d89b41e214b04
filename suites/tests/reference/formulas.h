/* Each op written out again on the current machine (machine.h). These share no arithmetic with reference/. */
#pragma once

#include "machine.h"

typedef struct {
    const char *op;
    void (*run)(const op_data *data, num **out); /* fills the outputs, by operand */
    double precision; /* how near the oracle's doubles come to the truth, as a share of the terms; default 1e-12 */
    bool cancels;     /* the oracle does not give the terms' size, so the largest output stands for it */
    bool exact;       /* it does no arithmetic that rounds */
} formula;

enum { FORMULAS = 24 };
extern const formula formulas[];
