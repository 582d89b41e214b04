/* Vulkan's GLSL to SPIR-V, by shaderc: its library, else its program glslc. Results are cached on disk, and the
 * compiler is started only when one is missing. */
#pragma once

#include "device/spirv.h"

/* Compiles a compute shader that has no #include. One that does not compile is ERROR_INPUT with the compiler's
 * message, whose places are `name`:LINE. The name is one word. With no compiler the error is ERROR_NO_DEVICE. */
GBytes *glsl_compile(const char *text, const char *name, uint32_t spirv_version, GError **error);

/* The same, with an OpLine for each statement. */
GBytes *glsl_compile_with_lines(const char *text, const char *name, uint32_t spirv_version, GError **error);

/* The module as spirv-opt leaves it, without its names. NULL if that program is missing or fails. */
GBytes *glsl_optimise(GBytes *module);

/* Fails with ERROR_UNSUPPORTED if the compiler does not know an extension. */
bool glsl_knows(const char *extension, GError **error);
