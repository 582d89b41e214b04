/* What --op and --kernel mean to the commands that judge kernels. */
#pragma once

#include "judge/subject.h"
#include "plan/devices.h"

typedef struct {
    GPtrArray *ops;     /* of op_def, that were named */
    GPtrArray *kernels; /* that were named, and are of those ops */
    GPtrArray *chosen;  /* those, or else the built-in kernels of those ops, or of all; op by op */
} kernel_selection;

/* Each list is NULL-ended, or NULL. If only some `cases` (of op_case) will run, kernels of other ops may be left out,
 * since they take time to load. */
bool selection_read(kernel_selection *selection, char **ops, char **kernels, const GArray *cases, GError **error);
void selection_clear(kernel_selection *selection);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(kernel_selection, selection_clear)

bool selection_has_op(const kernel_selection *selection, const op_def *op);

/* Those of a caller's own subjects that --op and --kernel leave. A name means a subject's, or its start up to a dot.
 * Fails if a named op or kernel is left with none. */
GArray *selection_narrow(const GArray *subjects, char **ops, char **kernels, GError **error);

/* Whether any of the devices takes a kernel's language. */
bool selection_meets_a_device(const kernel *k, const device_set *devices);

/* An array of test_subject: each chosen kernel on each device that takes its language, then the oracle if it was asked
 * for. Fails with ERROR_NO_DEVICE if a manifest meets no device, or CI could go green without it. */
GArray *selection_subjects(const kernel_selection *selection, const device_set *devices, GError **error);
