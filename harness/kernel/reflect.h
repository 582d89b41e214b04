/* What a shader expects of its caller, read from the shader itself, and whether its manifest agrees. */
#pragma once

#include "kernel/program.h"
#include "kernel/unit.h"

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

/* These fail if the entry point is missing, or the shader wants what a manifest cannot give. Errors name the file. */
bool reflect_spirv(const program_request *request, GBytes *code, shader_interface *shader, GError **error);

/* Fills in the kinds of the slots. A disagreement is ERROR_INPUT; what the device lacks is ERROR_UNSUPPORTED. */
bool shader_agrees(const program_request *request, const shader_interface *shader, dev_slot *slots, GError **error);

/* Fails with "no entry point of that name", and the NULL-ended names that there are. */
bool shader_lacks_entry(const program_request *request, const char *const *entries, GError **error);

/* The path of the pass's source, for messages. */
const char *shader_path(const program_request *request);
