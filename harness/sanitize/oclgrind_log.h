/* Reads Oclgrind's reports. */
#pragma once

#include "sanitize/host_launch.h"

/* Fails with ERROR_WRONG, and the first fault that counts. `uniform_log`, unless NULL, is of a run that also reported
 * writes of one value: a read does not race with those. */
bool oclgrind_log_check(const char *log, const char *uniform_log, const host_dispatch *dispatch, GError **error);

/* An account of the first read past an operand, or NULL. The log is of a run whose buffers had no slack. */
char *oclgrind_log_overread(const char *log, const host_dispatch *dispatch);
