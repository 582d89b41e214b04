/* Whether one time differs from another. A ratio is the new time over the old. */
#pragma once

#include "result/result.h"

static const double CHANGE_THRESHOLD = 0.05;

/* Faster or slower if the ratio's whole range says so by a margin; the same if it lies within the threshold. */
result_change change_judge(interval ratio, double threshold);

typedef enum {
    CHANGE_OTHER_DEVICE, /* or another driver: only seconds compare */
    CHANGE_SAME_GPU,
    CHANGE_SAME_CPU, /* a software device, on a machine that others may use: CPU time compares */
} change_setting;

/* The ratio of two timings from separate runs. */
interval change_between(const result_timing *before, const result_timing *after, change_setting setting);
