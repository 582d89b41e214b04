/* Reads the interface of a SPIR-V program with SPIRV-Cross. */
#pragma once

#include "device/device.h"

/* Fails with ERROR_INPUT if the code is damaged. */
bool spirv_reflect(const dev_program *program, dev_interface *interface, GError **error);
