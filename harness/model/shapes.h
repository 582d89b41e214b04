/* A model's shapes, as the suite of a check. */
#pragma once

#include "check/suite.h"
#include "plan/devices.h"
#include "result/reporter.h"

/* Lists the shapes of a late decode step and of a short prompt, as planned for each device. Of an
 * unknown architecture it lists the products alone, and says so. */
check_suite *model_suite(const char *path, const device_set *devices, const reporter *out, GError **error);
