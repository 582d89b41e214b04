/* Which variables an entry point uses. One that is only declared needs no binding. */
#include "device/spirv.h"

enum { MAX_DEPTH = 32 }; /* of calls and of types: valid SPIR-V has no cycles, but a file may */

/* Where an instruction names the pointer that it starts from, or 0. */
static uint32_t pointer_operand(SpvOp op)
{
    if (op == SpvOpStore || op == SpvOpCopyMemory)
        return 1;
    bool chain = op >= SpvOpAccessChain && op <= SpvOpArrayLength;
    return chain || op == SpvOpLoad || op == SpvOpCopyObject || op == SpvOpImageTexelPointer ? 3 : 0;
}

static void mark(const spirv_module *module, bool *used, uint32_t id, int depth)
{
    if (id >= module->bound || used[id] || depth > MAX_DEPTH)
        return;
    used[id] = true;
    const uint32_t *at = spirv_definition(module, id), *end = module->words + module->count;
    if (spirv_op(at) != SpvOpFunction)
        return;
    for (; at < end && spirv_op(at) != SpvOpFunctionEnd; at += spirv_length(at)) {
        SpvOp op = spirv_op(at);
        if (pointer_operand(op))
            mark(module, used, spirv_word(at, pointer_operand(op)), depth + 1);
        if (op == SpvOpCopyMemory)
            mark(module, used, spirv_word(at, 2), depth + 1);
        for (uint32_t i = 3; op == SpvOpFunctionCall && i < spirv_length(at); i++)
            mark(module, used, at[i], depth + 1);
    }
}

static uint64_t member_offset(const spirv_module *module, uint32_t type, uint32_t member, uint64_t otherwise)
{
    SPIRV_EACH(at, module) {
        if (spirv_op(at) == SpvOpMemberDecorate && spirv_word(at, 1) == type && spirv_word(at, 2) == member &&
            spirv_word(at, 3) == SpvDecorationOffset)
            return spirv_word(at, 4);
    }
    return otherwise;
}

/* Without explicit offsets and strides, as if it had no padding. */
static uint64_t type_bytes(const spirv_module *module, uint32_t type, int depth)
{
    const uint32_t *at = spirv_definition(module, depth < MAX_DEPTH ? type : 0);
    SpvOp op = spirv_op(at);
    if (op == SpvOpTypeInt || op == SpvOpTypeFloat)
        return spirv_word(at, 2) / 8;
    if (op == SpvOpTypeVector || op == SpvOpTypeMatrix)
        return spirv_word(at, 3) * type_bytes(module, spirv_word(at, 2), depth + 1);
    if (op == SpvOpTypeArray) {
        uint64_t element = type_bytes(module, spirv_word(at, 2), depth + 1);
        uint64_t stride = MAX(spirv_decoration_value(module, type, SpvDecorationArrayStride), element);
        uint64_t length = spirv_literal(module, spirv_word(at, 3));
        return length ? (length - 1) * stride + element : 0;
    }
    uint64_t end = 0;
    for (uint32_t i = 2; op == SpvOpTypeStruct && i < spirv_length(at); i++) {
        uint64_t member_end = member_offset(module, type, i - 2, end) + type_bytes(module, at[i], depth + 1);
        end = MAX(end, member_end);
    }
    return end;
}

static void note_variable(spirv_module *module, const uint32_t *variable)
{
    uint32_t id = variable[2], type = spirv_word(spirv_definition(module, variable[1]), 3);
    SpvStorageClass place = spirv_word(variable, 3);
    bool block = spirv_decoration(module, type, SpvDecorationBlock);
    if (place == SpvStorageClassPushConstant) {
        module->push_id = id;
        module->push_bytes = type_bytes(module, type, 0);
    } else if (place == SpvStorageClassWorkgroup && !block) { /* blocks alias one another */
        module->shared_bytes += type_bytes(module, type, 0);
    } else if (spirv_decoration(module, id, SpvDecorationBinding)) {
        spirv_resource resource = {.id = id,
                                   .set = spirv_decoration_value(module, id, SpvDecorationDescriptorSet),
                                   .binding = spirv_decoration_value(module, id, SpvDecorationBinding),
                                   .kind = block && place == SpvStorageClassUniform ? SPIRV_UNIFORM : SPIRV_STORAGE};
        if (spirv_op(spirv_definition(module, type)) != SpvOpTypeStruct)
            resource.kind = SPIRV_OPAQUE;
        g_array_append_val(module->resources, resource);
    }
}

void spirv_find_usage(spirv_module *module)
{
    g_autofree bool *used = g_new0(bool, module->bound);
    mark(module, used, module->entry, 0);
    module->resources = g_array_new(false, false, sizeof(spirv_resource));
    for (uint32_t id = 1; id < module->bound; id++) {
        const uint32_t *at = spirv_definition(module, id);
        if (used[id] && spirv_op(at) == SpvOpVariable && spirv_word(at, 3) != SpvStorageClassFunction)
            note_variable(module, at);
    }
}
