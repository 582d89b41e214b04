/* What --op and --kernel mean. */
#pragma once

#include "kernel/kernel.h"

/* An array of op_def. Each of the NULL-ended `names` may be a list with commas; NULL gives none. */
GPtrArray *cli_select_ops(char **names, GError **error);

/* An array of the kernels that `specs` mean for those ops (any, if there are none), which it frees. */
GPtrArray *cli_select_kernels(char **specs, const GPtrArray *ops, GError **error);
