/* The sanitizer of OpenCL C. Each dispatch runs in an `oclgrind-kernel` process, whose abort harms nothing. */
#pragma once

#include "sanitize/host_launch.h"

/* Returns as sanitize_case() does. */
bool oclgrind_check(host_launch *run, gint64 deadline, GError **error);
