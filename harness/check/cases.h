/* Chooses one subject's cases from a suite's group: the listed ones, and how many random ones follow. */
#pragma once

#include "check/baseline.h"
#include "check/sanitized.h"
#include "check/suite.h"

typedef struct {
    const check_suite *suite;
    const GPtrArray *ops; /* of op_def, that were named; optional */
    bool names_kernels;
    const char *shape;              /* pins variables, in place of the suite's listed shapes */
    const GArray *only;             /* of op_case, in place of the suite */
    const check_baseline *baseline; /* its cases run too, unless `shape` or `only` is set; optional */
    size_t count;                   /* if not 0, that many for each subject: up to half listed, the rest random */
    uint64_t seed;
    sanitize_scope sanitize;
    bool strict;
    double timeout; /* for one case, or 0 */
} case_choice;

/* The job has its subject. */
void cases_choose(const case_choice *choice, const check_group *group, plan_job *job);
