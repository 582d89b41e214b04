/* Holds a manifest against what its shader declares. */
#pragma once

#include "kernel/request.h"

/* Fills in the kinds of the slots. A disagreement is ERROR_INPUT; what the device lacks is ERROR_UNSUPPORTED. */
bool shader_agrees(const program_request *request, const dev_interface *shader, dev_slot *slots, GError **error);
