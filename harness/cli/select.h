/* What --kernel means to the commands that judge kernels. */
#pragma once

#include "kernel/kernel.h"

/* An array of the kernels that `specs` mean for an array of ops (any, if there are none), which it frees. */
GPtrArray *cli_select_kernels(char **specs, const GPtrArray *ops, GError **error);
