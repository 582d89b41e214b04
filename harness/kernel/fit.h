/* What a kernel's manifest comes to for one shape on one device, worked out with no driver. */
#pragma once

#include "kernel/recipe.h"

/* The values that a pass is compiled for. */
typedef struct {
    int64_t defines[MAX_DEFINES];
    uint32_t constants[DEV_MAX_CONSTANTS];
    uint32_t local[3];
} pass_settings;

typedef struct {
    bool runs; /* the rest is set only if it does */
    pass_settings settings;
    uint8_t params[DEV_PARAMS_BYTES];
    uint32_t groups[3];
} pass_values;

bool fit_pass(const pass *p, const term_scope *scope, pass_values *values, GError **error);

/* Where each scratch buffer lies in one span of `total` bytes. */
typedef struct {
    uint64_t offset[MAX_SCRATCH], bytes[MAX_SCRATCH], total;
} scratch_layout;

bool fit_scratch(const term_scope *scope, scratch_layout *layout, GError **error);

/* The part of kernel_fits() that does not depend on how the shape is sliced. */
bool fit_shape(const term_scope *scope, GError **error);

/* The contract's conditions and the manifest's. */
bool fit_contract(const term_scope *scope, GError **error);

bool fit_workgroup(const uint32_t local[3], const dev_info *device, GError **error);
bool fit_features(uint32_t features, const dev_info *device, GError **error);

/* Whether the GLSL compiler can express these features. */
bool fit_compiler(uint32_t features, GError **error);

dev_code kernel_code(const kernel *k);

/* A launch in slices of the op's `split`. One that needs no cut is one slice. */
typedef struct {
    uint64_t count;
    op_shape full, last;               /* the shape of each slice but the last, and of that one */
    uint64_t advance[OP_MAX_OPERANDS]; /* the bytes from one slice to the next; 0 for an operand that is not cut */
} slicing;

/* `spans` gives, by operand, the bytes that the whole shape would bind. */
bool slicing_choose(const term_scope *scope, const uint64_t *spans, slicing *slices, GError **error);

/* The same for spans that end `slack` bytes after their operands. */
bool slicing_foresee(const term_scope *scope, uint64_t slack, slicing *slices, GError **error);

/* The most slack that leaves the size of a slice as it is with none. */
uint64_t slicing_headroom(const dev_info *device);

static inline const op_shape *slicing_shape(const slicing *slices, uint64_t index)
{
    return index + 1 < slices->count ? &slices->full : &slices->last;
}

/* The part of an operand's span that a slice binds. */
dev_span slicing_span(const slicing *slices, uint64_t index, int operand, dev_span whole);
