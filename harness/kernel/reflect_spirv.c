/* Reads a shader's interface from SPIR-V. The module may be any bytes, so no word of it is trusted. */
#include <string.h>

#include "kernel/reflect.h"

enum { COOPERATIVE_MATRIX_KHR = 6022 }; /* newer than some headers */

static uint32_t features_of(uint32_t capability)
{
    static const struct {
        uint32_t feature, first, last;
    } capabilities[] = {
        {DEV_F16, SpvCapabilityFloat16},
        {DEV_F64, SpvCapabilityFloat64},
        {DEV_INT8, SpvCapabilityInt8},
        {DEV_INT16, SpvCapabilityInt16},
        {DEV_INT64, SpvCapabilityInt64},
        {DEV_SUBGROUPS, SpvCapabilityGroupNonUniform, SpvCapabilityGroupNonUniformShuffleRelative},
        {DEV_SUBGROUPS, SpvCapabilityGroupNonUniformQuad},
        {DEV_SUBGROUP_CLUSTERS, SpvCapabilityGroupNonUniformClustered},
        {DEV_STORAGE_8BIT, SpvCapabilityStorageBuffer8BitAccess, SpvCapabilityUniformAndStorageBuffer8BitAccess},
        {DEV_STORAGE_16BIT, SpvCapabilityStorageBuffer16BitAccess, SpvCapabilityUniformAndStorageBuffer16BitAccess},
        {DEV_INTEGER_DOT, SpvCapabilityDotProductInputAllKHR, SpvCapabilityDotProductKHR},
        {DEV_COOPERATIVE_MATRIX, COOPERATIVE_MATRIX_KHR},
        {DEV_FLOAT_ATOMICS, SpvCapabilityAtomicFloat32AddEXT},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(capabilities); i++)
        if (capability >= capabilities[i].first && capability <= MAX(capabilities[i].first, capabilities[i].last))
            return capabilities[i].feature;
    return 0;
}

static const char *name_of(const spirv_module *module, uint32_t id)
{
    SPIRV_EACH(at, module) {
        uint32_t length = spirv_length(at);
        if (spirv_op(at) == SpvOpName && length > 2 && at[1] == id && at[length - 1] >> 24 == 0 && at[2] & 0xFF)
            return (const char *)&at[2];
    }
    return NULL;
}

/* Only 32-bit scalars and vectors are counted: any other member leaves the block open. */
static void add_member(const spirv_module *module, const uint32_t *type, uint32_t offset, shader_block *block)
{
    bool vector = spirv_op(type) == SpvOpTypeVector;
    const uint32_t *scalar = vector ? spirv_definition(module, spirv_word(type, 2)) : type;
    bool is_float = spirv_op(scalar) == SpvOpTypeFloat;
    if ((!is_float && spirv_op(scalar) != SpvOpTypeInt) || spirv_word(scalar, 2) != 32) {
        block->open = true;
        return;
    }
    uint32_t before = block->words;
    block->words = offset / 4;
    shader_block_add(block, vector ? MIN(spirv_word(type, 3), 4) : 1, 1, is_float);
    block->words = MAX(block->words, before);
}

static shader_binding read_block(const spirv_module *module, const uint32_t *variable, const uint32_t *structure)
{
    shader_binding found = {0};
    uint32_t members = spirv_length(structure) - 2, non_writable = 0, non_readable = 0;
    SPIRV_EACH(at, module) {
        if (spirv_op(at) != SpvOpMemberDecorate || spirv_word(at, 1) != structure[1])
            continue;
        non_writable += spirv_word(at, 3) == SpvDecorationNonWritable;
        non_readable += spirv_word(at, 3) == SpvDecorationNonReadable;
        if (spirv_word(at, 3) == SpvDecorationOffset)
            add_member(module, spirv_definition(module, spirv_word(structure, 2 + at[2])), spirv_word(at, 4),
                       &found.block);
    }
    bool storage = spirv_word(variable, 3) == SpvStorageClassStorageBuffer ||
                   spirv_decoration(module, structure[1], SpvDecorationBufferBlock);
    bool read_only = non_writable >= members || spirv_decoration(module, variable[2], SpvDecorationNonWritable);
    found.kind = !storage ? DEV_SLOT_PARAMS_UNIFORM : read_only ? DEV_SLOT_READ : DEV_SLOT_WRITE;
    found.write_only = non_readable >= members || spirv_decoration(module, variable[2], SpvDecorationNonReadable);
    return found;
}

static bool is_used(const spirv_module *module, uint32_t id)
{
    for (size_t i = 0; i < module->resources->len; i++)
        if (g_array_index(module->resources, spirv_resource, i).id == id)
            return true;
    return id == module->push_id;
}

static bool read_variable(const spirv_module *module, const uint32_t *variable, shader_interface *shader,
                          GError **error)
{
    uint32_t id = spirv_word(variable, 2);
    uint32_t type = spirv_word(spirv_definition(module, spirv_word(variable, 1)), 3);
    const uint32_t *structure = spirv_definition(module, type);
    bool pushed = spirv_word(variable, 3) == SpvStorageClassPushConstant;
    if (!id || (!pushed && !spirv_decoration(module, id, SpvDecorationBinding)))
        return true;
    const char *name = name_of(module, id) ?: name_of(module, type) ?: "unnamed";
    uint32_t slot = spirv_decoration_value(module, id, SpvDecorationBinding);
    uint32_t set = spirv_decoration_value(module, id, SpvDecorationDescriptorSet);
    if (spirv_op(structure) != SpvOpTypeStruct || set || slot >= DEV_MAX_BINDINGS)
        return !is_used(module, id) || shader_unbindable(name, error);
    shader_binding found = read_block(module, variable, structure);
    found.used = is_used(module, id);
    g_strlcpy(found.name, name, sizeof found.name);
    if (id == module->push_id)
        found.block.words = (uint32_t)((module->push_bytes + 3) / 4);
    shader_binding_merge(pushed ? &shader->push : &shader->bindings[slot], &found);
    return true;
}

bool reflect_spirv(const program_request *request, const spirv_module *module, shader_interface *shader, GError **error)
{
    SPIRV_EACH(at, module) {
        SpvOp op = spirv_op(at);
        if (op == SpvOpCapability)
            shader->features |= features_of(spirv_word(at, 1));
        if (op == SpvOpVariable && spirv_word(at, 3) != SpvStorageClassFunction &&
            !read_variable(module, at, shader, error))
            return shader_blame(request, error);
    }
    memcpy(shader->local, module->local, sizeof shader->local);
    shader->shared_bytes = module->shared_bytes;
    return true;
}
