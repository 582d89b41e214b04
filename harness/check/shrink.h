/* Cuts a failing case down to the smallest shape and simplest values that still fail, and says when it fails. */
#pragma once

#include "op/case.h"
#include "op/contract.h"

typedef struct {
    const op_contract *contract;
    /* Whether a case that the contract accepts fails: 1, 0, or -1 if it could not be judged. */
    int (*fails)(void *context, const op_case *c);
    void *context;
    double seconds; /* it stops with what it has after this long */
} check_shrinker;

/* Changes *c. Returns what the failure depends on, such as "only when k/32 is odd", or NULL. */
char *check_shrink(const check_shrinker *shrinker, op_case *c);
