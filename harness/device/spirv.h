/* As much of a SPIR-V module as manifests and back ends need to know. */
#pragma once

#include <spirv/unified1/spirv.h>

#include "device/device.h"

enum { SPIRV_HEADER_WORDS = 5 };

typedef enum { SPIRV_STORAGE, SPIRV_UNIFORM, SPIRV_OPAQUE /* an image, a sampler or an array of buffers */ } spirv_kind;

typedef struct {
    uint32_t id, set, binding;
    spirv_kind kind;
} spirv_resource;

typedef struct {
    uint32_t *words; /* a copy, whose specialisation constants have the program's values as their defaults */
    size_t count;
    uint32_t bound;        /* all ids are below it */
    uint32_t *definitions; /* by id: where a type, a constant, a variable or a function starts in `words`, or 0 */
    /* The entry point's id, and what it uses. */
    uint32_t entry;
    uint32_t local[3];                 /* 0 where an expression gives the size */
    GArray *resources;                 /* of spirv_resource */
    uint32_t push_id;                  /* the variable that holds push constants, or 0 */
    uint64_t push_bytes, shared_bytes; /* the second is a lower bound */
} spirv_module;

/* Fails with ERROR_INPUT unless the code is a well-formed stream of instructions with the program's entry point. */
spirv_module *spirv_read(const dev_program *program, GError **error);
void spirv_free(spirv_module *module);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(spirv_module, spirv_free)

static inline SpvOp spirv_op(const uint32_t *instruction)
{
    return instruction[0] & SpvOpCodeMask;
}

static inline uint32_t spirv_length(const uint32_t *instruction)
{
    return instruction[0] >> SpvWordCountShift;
}

/* Word `index` of an instruction, or 0 if it is shorter. */
static inline uint32_t spirv_word(const uint32_t *instruction, uint32_t index)
{
    return index < spirv_length(instruction) ? instruction[index] : 0;
}

#define SPIRV_EACH(at, module)                                                                                         \
    for (uint32_t * (at) = (module)->words + SPIRV_HEADER_WORDS; (at) < (module)->words + (module)->count;             \
         (at) += spirv_length(at))

/* The instruction that defines a type, a constant, a variable or a function; for any other id, an OpNop. */
const uint32_t *spirv_definition(const spirv_module *module, uint32_t id);

/* The OpDecorate that gives `id` this decoration, or NULL. */
const uint32_t *spirv_decoration(const spirv_module *module, uint32_t id, SpvDecoration decoration);

/* The first operand of that decoration, or 0. */
uint32_t spirv_decoration_value(const spirv_module *module, uint32_t id, SpvDecoration decoration);

/* The value of a 32-bit constant, or 0 if the id is anything else. */
uint32_t spirv_literal(const spirv_module *module, uint32_t id);

/* Removes a decoration from every id and member. */
void spirv_drop(spirv_module *module, SpvDecoration decoration);

void spirv_rebind(spirv_module *module, uint32_t variable, uint32_t binding);

/* Makes specialisation constants plain ones, and writes the workgroup's size into its execution mode. */
void spirv_freeze(spirv_module *module);

/* For spirv_read(): fills in `resources`, and the figures of push constants and workgroup memory. */
void spirv_find_usage(spirv_module *module);
