/* What a shader declares, read with no device and no manifest. All names in it are interned. */
#pragma once

#include "device/interface.h"

typedef struct {
    const char *name;
    bool is_required; /* it has no default */
} sketch_constant;

typedef struct {
    dev_interface interface;
    GArray *constants;          /* of sketch_constant */
    GPtrArray *undefined_names; /* in capitals, and so likely macros that the host sets */
} shader_sketch;

shader_sketch *sketch_new(void);
void sketch_free(shader_sketch *sketch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(shader_sketch, sketch_free)
