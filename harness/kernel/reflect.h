/* What a shader expects of its caller, read from the shader itself, and whether its manifest agrees. */
#pragma once

#include "device/spirv.h"
#include "kernel/program.h"

/* A block of 32-bit words that may hold the params. */
typedef struct {
    uint32_t words;  /* up to the end of its last member */
    uint32_t floats; /* a bit for each word that is known to be a float */
    bool open;       /* it may be longer */
} shader_block;

typedef struct {
    dev_slot kind; /* DEV_SLOT_READ, DEV_SLOT_WRITE or DEV_SLOT_PARAMS_UNIFORM; DEV_SLOT_UNUSED if it is not declared */
    bool used;     /* the entry point is known to reach it */
    bool write_only;
    bool constant; /* OpenCL's __constant */
    char name[64];
    shader_block block;
} shader_binding;

typedef struct {
    bool partial; /* there may be more than was found, so what is absent proves nothing */
    shader_binding bindings[DEV_MAX_BINDINGS];
    shader_binding push; /* the push constants */
    uint32_t local[3];   /* 0 where it is not known */
    uint64_t shared_bytes;
    uint32_t features;
} shader_interface;

/* Appends a scalar or a vector. Sizes are in words. */
void shader_block_add(shader_block *block, uint32_t words, uint32_t alignment, bool is_float);

/* Adds a declaration to a binding, which may have several views. */
void shader_binding_merge(shader_binding *place, const shader_binding *view);

/* These fail if the entry point is missing, or the shader wants what a manifest cannot give. Errors name the file. */
bool reflect_spirv(const program_request *request, const spirv_module *module, shader_interface *shader,
                   GError **error);
bool reflect_glsl_es(const program_request *request, const char *text, shader_interface *shader, GError **error);
bool reflect_opencl(const program_request *request, const char *text, shader_interface *shader, GError **error);
bool reflect_wgsl(const program_request *request, const char *text, shader_interface *shader, GError **error);

/* Fills in the kinds of the slots. A disagreement is ERROR_INPUT; what the device lacks is ERROR_UNSUPPORTED. */
bool shader_agrees(const program_request *request, const shader_interface *shader, dev_slot *slots, GError **error);

/* Fails with "no entry point of that name", and the NULL-ended names that there are. */
bool shader_lacks_entry(const program_request *request, const char *const *entries, GError **error);

/* Fails because the shader uses a resource that no manifest can bind. */
bool shader_unbindable(const char *name, GError **error);

/* Puts the manifest's `source` line and the source's path before *error, and returns false. */
bool shader_blame(const program_request *request, GError **error);

/* The path of the pass's source, for messages. */
const char *shader_path(const program_request *request);
