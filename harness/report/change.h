/* Whether one time differs from another. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

typedef enum { CHANGE_SAME, CHANGE_FASTER, CHANGE_SLOWER, CHANGE_NOISY, CHANGE_COUNT } change;
extern const char *const change_names[]; /* "same", "faster", "slower", "too noisy" */

/* The new time over the old, and the range in which that may truly lie. */
typedef struct {
    double value, low, high;
} change_ratio;

static const double CHANGE_THRESHOLD = 0.05;

/* Faster or slower if the whole range says so by a margin; the same if it lies within the threshold. */
change change_judge(change_ratio ratio, double threshold);

/* The fields NAME, NAME_low and NAME_high of a result. Without the last two, the range is the value. */
change_ratio change_read(const json_t *result, const char *name);

typedef enum {
    CHANGE_OTHER_DEVICE, /* or another driver: only seconds compare */
    CHANGE_SAME_GPU,
    CHANGE_SAME_CPU, /* a software device, on a machine that others may use: CPU time compares */
} change_setting;

/* Between two timed results of separate runs. */
change_ratio change_between(const json_t *before, const json_t *after, change_setting setting);
