/* A model's shapes, as the cases of a check. */
#pragma once

#include "check/suite.h"
#include "device/device.h"
#include "model/load/model_file.h"

/* Lists the shapes of a late decode step and of a short prompt, as planned for a device; NULL is the oracle. */
bool model_list_shapes(check_group *group, const model_file *file, const dev_info *device, GError **error);
