/* A suite: which cases a check runs, declared in an INI file. */
#pragma once

#include "op/case.h"

enum { CHECK_OPS_OWN_COUNT = -1 };

/* Shapes as an op lists them: "m=5,k=64", with all recipes or with those named after a colon. */
typedef struct {
    const op_def *op;
    char *text;
} check_listed;

/* Of each op's `real_sizes` and `largest`. Usually, a check of all built-in kernels spares a software device the
 * latter. */
typedef enum { SIZES_NONE, SIZES_USUAL, SIZES_ALL } check_sizes;

typedef struct {
    GPtrArray *ops; /* of op_def, for `fixed` and `cases`; NULL: all but the probes */
    bool fixed;     /* each op's own list */
    check_sizes real_sizes;
    GArray *listed;   /* of check_listed */
    bool as_listed;   /* a kernel that does not take a listed shape has no such test, and gets no nearer one */
    int64_t cases;    /* random ones, or CHECK_OPS_OWN_COUNT */
    double budget;    /* of work, for a random case */
    unsigned repeats; /* further runs of each case */
    bool each_subgroup_size;
} check_group;

typedef struct {
    GArray *groups; /* of check_group */
    double timeout; /* 0 if it does not say */
} check_suite;

/* "smoke", "full", "driver" or a file. NULL means "full". */
check_suite *check_suite_load(const char *name, GError **error);

/* Seconds for one case: `given` unless it is negative, else the suite's own, else `usual`. */
double check_suite_timeout(const check_suite *suite, double given, double usual);

/* A suite with no group yet, and a new group that runs nothing. */
check_suite *check_suite_new(void);
check_group *check_suite_add(check_suite *suite);

/* Lists a shape, unless the group has it, with its first two recipes and any that bring a gate of their own. */
void check_group_add_shape(check_group *group, const op_shape *shape);

void check_suite_free(check_suite *suite);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(check_suite, check_suite_free)

/* Reads a listed shape, unfinished, and a bit for each of its recipes. */
bool check_listed_read(const op_def *op, const char *text, op_shape *shape, unsigned *recipes, GError **error);
