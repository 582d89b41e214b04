#include "device/spirv.h"

#include <string.h>

enum { MAX_BOUND = 1 << 22 }; /* SPIR-V's universal limit */

const uint32_t *spirv_definition(const spirv_module *module, uint32_t id)
{
    static const uint32_t nothing = 1 << SpvWordCountShift | SpvOpNop;
    return id < module->bound && module->definitions[id] ? module->words + module->definitions[id] : &nothing;
}

const uint32_t *spirv_decoration(const spirv_module *module, uint32_t id, SpvDecoration decoration)
{
    SPIRV_EACH(at, module) {
        if (spirv_op(at) == SpvOpDecorate && spirv_word(at, 1) == id && spirv_word(at, 2) == decoration)
            return at;
        if (spirv_op(at) == SpvOpFunction)
            break;
    }
    return NULL;
}

uint32_t spirv_decoration_value(const spirv_module *module, uint32_t id, SpvDecoration decoration)
{
    const uint32_t *at = spirv_decoration(module, id, decoration);
    return at ? spirv_word(at, 3) : 0;
}

static uint32_t defined_id(const uint32_t *at)
{
    SpvOp op = spirv_op(at);
    if (op >= SpvOpTypeVoid && op <= SpvOpTypeFunction)
        return spirv_word(at, 1);
    return (op >= SpvOpConstantTrue && op <= SpvOpSpecConstantOp) || op == SpvOpVariable || op == SpvOpFunction
               ? spirv_word(at, 2)
               : 0;
}

static bool index_definitions(spirv_module *module, GError **error)
{
    SpvOp last = SpvOpNop;
    SPIRV_EACH(at, module) {
        size_t place = at - module->words;
        if (!spirv_length(at) || spirv_length(at) > module->count - place || defined_id(at) >= module->bound)
            return fail(error, ERROR_INPUT, "the SPIR-V is damaged at word %zu", place);
        if (defined_id(at))
            module->definitions[defined_id(at)] = place;
        last = spirv_op(at);
    }
    return last == SpvOpFunctionEnd || fail(error, ERROR_INPUT, "the SPIR-V is cut short");
}

static void specialise(spirv_module *module, uint32_t constant, uint32_t value)
{
    SPIRV_EACH(at, module) {
        if (spirv_op(at) != SpvOpDecorate || spirv_word(at, 2) != SpvDecorationSpecId || spirv_word(at, 3) != constant)
            continue;
        uint32_t *target = (uint32_t *)spirv_definition(module, at[1]);
        if (spirv_op(target) == SpvOpSpecConstant && spirv_length(target) > 3)
            target[3] = value;
        else if (spirv_op(target) == SpvOpSpecConstantTrue || spirv_op(target) == SpvOpSpecConstantFalse)
            target[0] = (target[0] & ~SpvOpCodeMask) | (value ? SpvOpSpecConstantTrue : SpvOpSpecConstantFalse);
    }
}

static uint32_t find_entry(const spirv_module *module, const char *name)
{
    SPIRV_EACH(at, module) {
        if (spirv_op(at) == SpvOpEntryPoint && spirv_word(at, 1) == SpvExecutionModelGLCompute &&
            spirv_length(at) > 3 + strlen(name) / 4 && memcmp(at + 3, name, strlen(name) + 1) == 0)
            return at[2];
    }
    return 0;
}

static bool is_function(const spirv_module *module, uint32_t id)
{
    return spirv_op(spirv_definition(module, id)) == SpvOpFunction;
}

/* A module that is cut between two functions ends as a whole one does. */
static bool has_its_functions(const spirv_module *module)
{
    SPIRV_EACH(at, module) {
        if (spirv_op(at) == SpvOpFunctionCall && !is_function(module, spirv_word(at, 3)))
            return false;
    }
    return is_function(module, module->entry);
}

uint32_t spirv_literal(const spirv_module *module, uint32_t id)
{
    const uint32_t *at = spirv_definition(module, id);
    return spirv_op(at) == SpvOpConstant || spirv_op(at) == SpvOpSpecConstant ? spirv_word(at, 3) : 0;
}

static void read_local_ids(spirv_module *module, const uint32_t *at)
{
    for (int axis = 0; axis < 3; axis++)
        module->local[axis] = spirv_literal(module, spirv_word(at, 3 + axis));
}

/* A WorkgroupSize built-in comes after the execution modes, and overrides them. */
static void read_local(spirv_module *module, uint32_t entry)
{
    SPIRV_EACH(at, module) {
        SpvOp op = spirv_op(at);
        if (op == SpvOpExecutionMode && spirv_word(at, 1) == entry && spirv_word(at, 2) == SpvExecutionModeLocalSize)
            for (int axis = 0; axis < 3; axis++)
                module->local[axis] = spirv_word(at, 3 + axis);
        if (op == SpvOpExecutionModeId && spirv_word(at, 1) == entry &&
            spirv_word(at, 2) == SpvExecutionModeLocalSizeId)
            read_local_ids(module, at);
        if (op == SpvOpDecorate && spirv_word(at, 2) == SpvDecorationBuiltIn &&
            spirv_word(at, 3) == SpvBuiltInWorkgroupSize)
            read_local_ids(module, spirv_definition(module, at[1]));
    }
}

spirv_module *spirv_read(const dev_program *program, GError **error)
{
    g_autoptr(spirv_module) module = g_new0(spirv_module, 1);
    module->words = g_memdup2(program->data, program->size);
    module->count = program->size / 4;
    if (program->size % 4 || module->count < SPIRV_HEADER_WORDS || module->words[0] != SpvMagicNumber ||
        module->words[3] > MAX_BOUND)
        return fail_null(error, ERROR_INPUT, "the code is not SPIR-V");
    module->bound = module->words[3];
    module->definitions = g_new0(uint32_t, module->bound);
    if (!index_definitions(module, error))
        return NULL;
    module->entry = find_entry(module, program->entry);
    if (!module->entry)
        return fail_null(error, ERROR_INPUT, "there is no compute entry point '%s'", program->entry);
    if (!has_its_functions(module))
        return fail_null(error, ERROR_INPUT, "the SPIR-V is damaged or cut short");
    for (size_t i = 0; i < program->n_constants; i++)
        specialise(module, program->constants[i].id, program->constants[i].value);
    read_local(module, module->entry);
    spirv_find_usage(module);
    return g_steal_pointer(&module);
}

void spirv_free(spirv_module *module)
{
    if (!module)
        return;
    if (module->resources)
        g_array_unref(module->resources);
    g_free(module->words);
    g_free(module->definitions);
    g_free(module);
}

void spirv_drop(spirv_module *module, SpvDecoration decoration)
{
    size_t kept = SPIRV_HEADER_WORDS;
    for (size_t next = kept, length; next < module->count; next += length) {
        const uint32_t *at = module->words + next;
        length = spirv_length(at);
        if ((spirv_op(at) == SpvOpDecorate && spirv_word(at, 2) == decoration) ||
            (spirv_op(at) == SpvOpMemberDecorate && spirv_word(at, 3) == decoration))
            continue;
        memmove(module->words + kept, at, 4 * length);
        kept += length;
    }
    module->count = kept;
    index_definitions(module, NULL);
}

void spirv_rebind(spirv_module *module, uint32_t variable, uint32_t binding)
{
    uint32_t *at = (uint32_t *)spirv_decoration(module, variable, SpvDecorationBinding);
    if (at && spirv_length(at) > 3)
        at[3] = binding;
}

void spirv_freeze(spirv_module *module)
{
    spirv_drop(module, SpvDecorationSpecId);
    SPIRV_EACH(at, module) {
        SpvOp op = spirv_op(at);
        /* The two families of opcodes are in the same order. */
        if (op >= SpvOpSpecConstantTrue && op <= SpvOpSpecConstantComposite)
            at[0] -= SpvOpSpecConstantTrue - SpvOpConstantTrue;
        if (op == SpvOpExecutionMode && spirv_length(at) == 6 && at[1] == module->entry &&
            at[2] == SpvExecutionModeLocalSize)
            memcpy(at + 3, module->local, sizeof module->local);
    }
}
