/* The params that a program is given, and what it expects of its caller, as SPIRV-Cross or the driver tells it. */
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

/* The values that a dispatch gets beside its buffers, laid out in one block of bytes. It starts as zeros, and only
 * dev_params_add() changes it. */
typedef struct {
    dev_param at[DEV_MAX_PARAMS];
    size_t count;
    uint32_t bytes; /* up to the end of the last */
} dev_params;

/* Appends a param at the next multiple of its size, which is where std140, std430, WGSL and OpenCL C put a member of
 * a struct. Fails with ERROR_INPUT if the width is another than 1, 2 or 4, or the block is full. */
bool dev_params_add(dev_params *params, const char *name, dev_param_type type, uint32_t width, GError **error);

typedef enum {
    DEV_SLOT_UNUSED,
    DEV_SLOT_READ,           /* a storage buffer that the program declares read-only */
    DEV_SLOT_WRITE,          /* any other storage buffer */
    DEV_SLOT_PARAMS_STORAGE, /* the params, as a read-only storage buffer (OpenCL: a pointer) that the list owns */
    DEV_SLOT_PARAMS_UNIFORM, /* the same, as a uniform buffer */
} dev_slot;

/* The scalars and vectors of a block that may hold the params. */
typedef struct {
    uint32_t members;
    uint32_t words;  /* of 32 bits, up to the end of the last member */
    uint64_t floats; /* a bit for each word that is known to be a float */
    bool open;       /* it has other members too, and so may be longer */
} dev_block;

/* The offset and the size are in words. */
void dev_block_add(dev_block *block, uint32_t offset, uint32_t words, bool is_float);

typedef struct {
    const char *name;
    /* DEV_SLOT_READ, DEV_SLOT_WRITE or DEV_SLOT_PARAMS_UNIFORM. An image, a sampler or an array of buffers has none. */
    dev_slot kind;
    uint32_t set, binding;
    uint32_t id; /* of its variable in SPIR-V */
    bool used;   /* the entry point is known to reach it */
    bool write_only;
    dev_block block;
} dev_resource;

/* An argument of an OpenCL kernel, or a uniform of GLSL ES that lies in no block. */
typedef struct {
    const char *name;
    const char *type; /* in OpenCL C */
    enum { DEV_BY_VALUE, DEV_GLOBAL_POINTER, DEV_CONSTANT_POINTER, DEV_LOCAL_POINTER } passed;
    uint32_t size; /* of a value, in bytes; 0 if its type is one of the source's own */
    bool is_float, read_only;
} dev_argument;

/* All names in it are interned strings. */
typedef struct {
    GPtrArray *entries;    /* the names of the entry points */
    bool lacks_entry;      /* the program's is not among them, so nothing more is known */
    bool partial;          /* there may be more than was found, so what is absent proves nothing */
    GArray *resources;     /* of dev_resource. Several may be views of one binding */
    GArray *arguments;     /* of dev_argument */
    dev_resource push;     /* the params that lie in no buffer */
    uint32_t local[3];     /* 0 where it is not known */
    uint64_t shared_bytes; /* at least */
    uint32_t features;     /* the dev_feature bits that it needs */
} dev_interface;

/* Sets `lacks_entry` unless `entries` has the name. */
bool dev_interface_find_entry(dev_interface *interface, const char *name);

/* Fails with ERROR_INPUT, and names the entry points that there are, if it lacks its own. */
bool dev_interface_check_entry(const dev_interface *interface, const char *name, GError **error);
