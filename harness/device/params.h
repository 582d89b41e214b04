/* The values that a dispatch gets beside its buffers: a list of typed params, laid out in one block of bytes. */
#pragma once

#include <stdint.h>

#include "base/error.h"

enum { DEV_MAX_PARAMS = 32, DEV_PARAMS_BYTES = 256 };

typedef enum { DEV_PARAM_U32, DEV_PARAM_I32, DEV_PARAM_F32, DEV_PARAM_U64, DEV_PARAM_I64 } dev_param_type;

typedef struct {
    const char *name; /* of the uniform that takes it, in GLSL ES; otherwise it may be NULL */
    dev_param_type type;
    uint32_t width;        /* 1, or the 2 or 4 of a vector */
    uint32_t offset, size; /* in bytes */
} dev_param;

/* It starts as zeros, and only dev_params_add() changes it. */
typedef struct {
    dev_param at[DEV_MAX_PARAMS];
    size_t count;
    uint32_t bytes; /* up to the end of the last */
} dev_params;

/* Appends a param at the next multiple of its size, which is where std140, std430, WGSL and OpenCL C put a member of
 * a struct. Fails with ERROR_INPUT if the width is another than 1, 2 or 4, or the block is full. */
bool dev_params_add(dev_params *params, const char *name, dev_param_type type, uint32_t width, GError **error);
