#include "judge/subject_shape.h"

#include "kernel/fit.h"
#include "kernel/kernel.h"

enum { ATTEMPTS = 16 };

static op_contract whole_contract(const test_subject *s)
{
    op_contract contract = {0};
    if (s->kernel)
        kernel_contract_on(s->kernel, &s->device.info, &contract);
    else
        op_contract_copy(&contract, s->contract);
    return contract;
}

bool subject_pick_shape(const test_subject *s, const op_picker *picker, rng *r, op_shape *shape)
{
    op_contract contract = whole_contract(s);
    op_picker whole = *picker;
    whole.contract = &contract;
    bool found = op_pick_shape(&whole, r, shape);
    op_contract_clear(&contract);
    return found;
}

bool subject_nearest_shape(const test_subject *s, uint64_t keep, op_shape *shape)
{
    op_contract contract = whole_contract(s);
    rng r = {0};
    bool found = false;
    for (int attempt = 0; attempt < ATTEMPTS && !found; attempt++) {
        op_shape trial = *shape;
        found = op_bend_shape(&contract, keep, &r, &trial);
        if (found)
            *shape = trial;
    }
    op_contract_clear(&contract);
    return found;
}

const char *subject_why_too_slow(const test_subject *s, const op_shape *shape)
{
    static const double MOST_SOFTWARE_WORKGROUPS = 2e6;
    const expression_scope scope = {.kernel = s->kernel, .device = &s->device.info, .shape = shape};
    if (s->kernel && s->device.info.kind == DEV_SOFTWARE && fit_count_workgroups(&scope) > MOST_SOFTWARE_WORKGROUPS)
        return "millions of workgroups take a software device too long (--case runs them all the same)";
    return NULL;
}
