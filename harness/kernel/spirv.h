/* The numbers of SPIR-V that this folder uses. */
#pragma once

#include <stdint.h>

enum { SPV_MAGIC = 0x07230203, SPV_VERSION_WORD = 1, SPV_BOUND_WORD = 3, SPV_HEADER_WORDS = 5 };

/* clang-format off */
enum {
    SPV_NAME = 5, SPV_MEMORY_MODEL = 14, SPV_ENTRY_POINT = 15, SPV_EXECUTION_MODE = 16, SPV_CAPABILITY = 17,
    SPV_TYPE_VOID = 19, SPV_TYPE_BOOL = 20, SPV_TYPE_INT = 21, SPV_TYPE_FLOAT = 22, SPV_TYPE_VECTOR = 23,
    SPV_TYPE_MATRIX = 24, SPV_TYPE_ARRAY = 28, SPV_TYPE_RUNTIME_ARRAY = 29, SPV_TYPE_STRUCT = 30, SPV_TYPE_POINTER = 32,
    SPV_TYPE_FUNCTION = 33, SPV_CONSTANT_TRUE = 41, SPV_CONSTANT_FALSE = 42, SPV_CONSTANT = 43,
    SPV_CONSTANT_COMPOSITE = 44, SPV_SPEC_CONSTANT_TRUE = 48, SPV_SPEC_CONSTANT_FALSE = 49, SPV_SPEC_CONSTANT = 50,
    SPV_SPEC_CONSTANT_COMPOSITE = 51, SPV_SPEC_CONSTANT_OP = 52, SPV_FUNCTION = 54, SPV_FUNCTION_END = 56,
    SPV_FUNCTION_CALL = 57, SPV_VARIABLE = 59, SPV_LOAD = 61, SPV_STORE = 62, SPV_COPY_MEMORY = 63,
    SPV_ACCESS_CHAIN = 65, SPV_IN_BOUNDS_ACCESS_CHAIN = 66, SPV_PTR_ACCESS_CHAIN = 67, SPV_ARRAY_LENGTH = 68,
    SPV_DECORATE = 71, SPV_MEMBER_DECORATE = 72, SPV_COMPOSITE_EXTRACT = 81, SPV_COPY_OBJECT = 83, SPV_I_ADD = 128,
    SPV_I_SUB = 130, SPV_I_MUL = 132, SPV_U_DIV = 134, SPV_S_DIV = 135, SPV_I_NOT_EQUAL = 171, SPV_U_LESS_THAN = 176,
    SPV_PHI = 245, SPV_LOOP_MERGE = 246, SPV_SELECTION_MERGE = 247, SPV_LABEL = 248, SPV_BRANCH = 249,
    SPV_BRANCH_CONDITIONAL = 250, SPV_RETURN = 253, SPV_EXECUTION_MODE_ID = 331,
};

enum { /* decorations */
    SPV_SPEC_ID = 1, SPV_BLOCK = 2, SPV_BUFFER_BLOCK = 3, SPV_ARRAY_STRIDE = 6, SPV_BUILT_IN = 11, SPV_NON_WRITABLE = 24,
    SPV_NON_READABLE = 25, SPV_BINDING = 33, SPV_DESCRIPTOR_SET = 34, SPV_OFFSET = 35,
};

enum { /* storage classes */
    SPV_UNIFORM_CONSTANT = 0, SPV_UNIFORM = 2, SPV_WORKGROUP = 4, SPV_PUSH_CONSTANT = 9, SPV_STORAGE_BUFFER = 12,
};

enum { SPV_GL_COMPUTE = 5, SPV_LOCAL_SIZE = 17, SPV_LOCAL_SIZE_ID = 38, SPV_WORKGROUP_SIZE = 25 };
/* clang-format on */

static inline uint32_t spirv_opcode(const uint32_t *instruction)
{
    return instruction[0] & 0xFFFF;
}

static inline uint32_t spirv_length(const uint32_t *instruction)
{
    return instruction[0] >> 16;
}

/* Word `index` of an instruction, or 0 past its end. */
static inline uint32_t spirv_word(const uint32_t *instruction, uint32_t index)
{
    return index < spirv_length(instruction) ? instruction[index] : 0;
}

/* The text that starts at word `index`, or "" if the instruction ends before it does. */
static inline const char *spirv_text(const uint32_t *instruction, uint32_t index)
{
    for (uint32_t i = index; i < spirv_length(instruction); i++)
        if (instruction[i] >> 24 == 0)
            return (const char *)&instruction[index];
    return "";
}
