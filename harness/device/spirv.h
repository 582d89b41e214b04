/* As much of a SPIR-V module as the back ends need to know. */
#pragma once

#include <spirv/unified1/spirv.h>

#include "device/device.h"

enum { SPIRV_HEADER_WORDS = 5 };

typedef struct {
    uint32_t *words; /* a copy, whose specialisation constants have the program's values as their defaults */
    size_t count;
    uint32_t bound;        /* all ids are below it */
    uint32_t *definitions; /* by id: where a type, a constant or a variable starts in `words`, or 0 */
    uint32_t local[3];     /* of the entry point; 0 where an expression gives the size */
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
    for (uint32_t *at = (module)->words + SPIRV_HEADER_WORDS; (at) < (module)->words + (module)->count;                \
         (at) += spirv_length(at))

/* The instruction that defines a type, a constant or a variable; for any other id, an OpNop. */
const uint32_t *spirv_definition(const spirv_module *module, uint32_t id);

/* The OpDecorate that gives `id` this decoration, or NULL. */
const uint32_t *spirv_decoration(const spirv_module *module, uint32_t id, SpvDecoration decoration);
