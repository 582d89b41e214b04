/* Reads a module's types, constants and variables, and gives each id its cells. */
#define SPV_ENABLE_UTILITY_CODE
#include <string.h>

#include "kernel/language.h"
#include "kernel/program.h"
#include "sanitize/machine.h"

enum { FIRST_UNKNOWN_TYPE = 4096, MOST_CELLS = 1 << 24 };

void machine_refuse(machine *m, const uint32_t *at)
{
    if (!m->stop && spirv_op(at) == SpvOpExtInst)
        error_set(&m->stop, ERROR_UNSUPPORTED, "the interpreter lacks the extended instruction %u", at[4]);
    else if (!m->stop)
        error_set(&m->stop, ERROR_UNSUPPORTED, "the interpreter lacks SPIR-V's instruction %u", spirv_op(at));
}

char *machine_place(const machine *m, uint32_t site)
{
    const uint32_t *line = NULL;
    SPIRV_EACH(at, m->module) {
        if (spirv_op(at) == SpvOpLine && at < m->module->words + site)
            line = at;
    }
    const program_request *request = &m->dispatch->request;
    if (!line)
        return g_strdup_printf("word %u of %s", site, request_path(request));
    if (request->kernel->language->is_binary)
        return g_strdup_printf("%s:%u", (const char *)(m->ids[line[1]].at + 2), line[2]);
    return program_place(request, line[2]);
}

static void read_members(machine *m, const uint32_t *at, value_type *type)
{
    type->count = spirv_length(at) - 2;
    type->members = DEV_NEW(&m->owner, const value_type *, type->count);
    type->offsets = DEV_NEW(&m->owner, uint32_t, type->count);
    for (uint32_t i = 0; i < type->count; i++) {
        type->members[i] = type_of(m, at[2 + i]);
        type->offsets[i] = type->bytes;
        for (const uint32_t *note = m->module->words + SPIRV_HEADER_WORDS; note < at; note += spirv_length(note)) {
            if (spirv_op(note) != SpvOpMemberDecorate || note[1] != at[1] || note[2] != i)
                continue;
            if (note[3] == SpvDecorationOffset)
                type->offsets[i] = note[4];
            const value_type *column = type->members[i];
            while (column->element && column->element->element)
                column = column->element;
            if (note[3] == SpvDecorationRowMajor || (note[3] == SpvDecorationMatrixStride && note[4] != column->bytes))
                machine_refuse(m, note);
        }
        type->bytes = MAX(type->bytes, type->offsets[i] + type->members[i]->bytes);
        type->cells += type->members[i]->cells;
    }
}

static void read_type(machine *m, const uint32_t *at)
{
    value_type *type = DEV_NEW(&m->owner, value_type, 1);
    m->ids[at[1]].type = type;
    SpvOp op = spirv_op(at);
    if (op == SpvOpTypeBool) {
        *type = (value_type){.bits = 1, .cells = 1, .bytes = 4};
    } else if (op == SpvOpTypeInt || op == SpvOpTypeFloat) {
        *type = (value_type){.bits = at[2], .is_float = op == SpvOpTypeFloat, .cells = 1, .bytes = at[2] / 8};
        m->granule = MIN(m->granule, type->bytes);
        if (type->is_float && spirv_length(at) > 3) /* an encoding other than IEEE's */
            machine_refuse(m, at);
    } else if (op == SpvOpTypeVector || op == SpvOpTypeMatrix || op == SpvOpTypeArray || op == SpvOpTypeRuntimeArray) {
        const value_type *element = type_of(m, at[2]);
        *type = (value_type){.bits = element->bits, .is_float = element->is_float, .element = element};
        type->count = op == SpvOpTypeArray ? *cells_of(m, at[3], 0) : spirv_word(at, 3);
        type->stride = m->ids[at[1]].stride ? m->ids[at[1]].stride : element->bytes;
        type->cells = type->count * element->cells;
        type->bytes = type->count * type->stride;
    } else if ((unsigned)op == OP_TYPE_MATRIX) {
        read_matrix_type(m, at, type);
    } else if (op == SpvOpTypeStruct) {
        read_members(m, at, type);
    } else if (op == SpvOpTypePointer && at[2] != SpvStorageClassPhysicalStorageBuffer) {
        *type = (value_type){.bits = 64, .cells = 1, .element = type_of(m, at[3])};
    } else if (op != SpvOpTypeVoid && op != SpvOpTypeFunction) {
        machine_refuse(m, at);
    }
}

static void give_cells(machine *m, const uint32_t *at, uint32_t copies)
{
    spirv_id *id = &m->ids[at[2]];
    id->type = type_of(m, at[1]);
    if ((uint64_t)id->type->cells * copies > MOST_CELLS) {
        machine_refuse(m, at);
        return;
    }
    id->cells = DEV_NEW(&m->owner, uint64_t, (size_t)id->type->cells * copies + 1);
    id->lane_cells = copies > 1 ? id->type->cells : 0;
}

static bool is_replicated_constant(unsigned op)
{
    return op == OP_CONSTANT_REPLICATE || op == OP_SPEC_CONSTANT_REPLICATE;
}

static void read_constant(machine *m, const uint32_t *at)
{
    SpvOp op = spirv_op(at);
    uint64_t *cells = cells_of(m, at[2], 0);
    if (op == SpvOpConstantTrue || op == SpvOpSpecConstantTrue) {
        *cells = 1;
    } else if (op == SpvOpConstant || op == SpvOpSpecConstant) {
        *cells = keep_bits(at[3] | (uint64_t)spirv_word(at, 4) << 32, type_of(m, at[2])->bits);
    } else if (op == SpvOpSpecConstantOp) {
        uint32_t length = spirv_length(at) - 1;
        g_autofree uint32_t *plain = g_memdup2(at + 1, length * sizeof *at);
        plain[0] = length << SpvWordCountShift | at[3];
        memcpy(plain + 1, at + 1, 2 * sizeof *at);
        if (!execute_matrix(m, plain) && !execute_value(m, plain) && !execute_arithmetic(m, plain))
            machine_refuse(m, plain);
    } else if (op == SpvOpConstantComposite || op == SpvOpSpecConstantComposite || is_replicated_constant(op)) {
        execute_value(m, at);
    } else if (op != SpvOpConstantFalse && op != SpvOpSpecConstantFalse && op != SpvOpConstantNull &&
               op != SpvOpUndef) {
        machine_refuse(m, at);
    }
}

static void read_global(machine *m, const uint32_t *at, bool has_result, bool has_type)
{
    SpvOp op = spirv_op(at);
    bool is_known = (unsigned)op < FIRST_UNKNOWN_TYPE || op == SpvOpDecorateString || op == SpvOpMemberDecorateString ||
                    is_replicated_constant(op);
    if (op == SpvOpName) {
        m->ids[at[1]].name = (const char *)(at + 2);
    } else if (op == SpvOpDecorate && at[2] == SpvDecorationArrayStride) {
        m->ids[at[1]].stride = at[3];
    } else if (op == SpvOpDecorate && at[2] == SpvDecorationBinding) {
        m->ids[at[1]].binding = at[3];
    } else if (op == SpvOpDecorate && at[2] == SpvDecorationBuiltIn) {
        m->ids[at[1]].built_in = 1 + at[3];
    } else if ((op >= SpvOpTypeVoid && op <= SpvOpTypeForwardPointer) || (unsigned)op == OP_TYPE_MATRIX) {
        read_type(m, at);
    } else if (!is_known || op == SpvOpDecorationGroup ||
               (op == SpvOpCapability && at[1] == SpvCapabilityWorkgroupMemoryExplicitLayoutKHR)) {
        machine_refuse(m, at);
    } else if (op == SpvOpVariable) {
        g_ptr_array_add(m->globals, &m->ids[at[2]]);
    } else if (has_result && has_type && op != SpvOpExtInst) {
        give_cells(m, at, 1);
        if (!m->stop)
            read_constant(m, at);
    }
}

static void read_workgroup_size(machine *m)
{
    SPIRV_EACH(at, m->module) {
        SpvOp op = spirv_op(at);
        bool is_mode = (op == SpvOpExecutionMode || op == SpvOpExecutionModeId) && at[1] == m->module->entry;
        for (int axis = 0; axis < 3; axis++)
            if (is_mode && at[2] == SpvExecutionModeLocalSize)
                m->local[axis] = at[3 + axis];
            else if (is_mode && at[2] == SpvExecutionModeLocalSizeId)
                m->local[axis] = *cells_of(m, at[3 + axis], 0);
            else if (op == SpvOpDecorate && m->ids[at[1]].built_in == 1 + SpvBuiltInWorkgroupSize &&
                     m->ids[at[1]].cells)
                m->local[axis] = cells_of(m, at[1], 0)[axis];
    }
    m->lanes = m->local[0] * m->local[1] * m->local[2];
    if (m->lanes < 1 || m->lanes > MOST_LANES)
        error_set(&m->stop, ERROR_UNSUPPORTED, "the interpreter has no workgroups of %u invocations", m->lanes);
}

static access_history *new_histories(machine *m, uint64_t bytes)
{
    return DEV_NEW(&m->owner, access_history, bytes / m->granule + 1);
}

/* Views of one buffer share their histories. A buffer that no binding writes needs none. */
static memory_object bind_buffer(machine *m, uint32_t slot)
{
    if (slot >= DEV_MAX_BINDINGS)
        return (memory_object){0};
    const host_binding *bindings = m->dispatch->bindings, *b = &bindings[slot];
    memory_object memory = {
        .name = b->name, .bytes = b->bytes, .size = b->size, .slack = b->slack, .is_overlap = b->is_overlap};
    for (guint i = 0; i < m->globals->len; i++) {
        const memory_object *other = &((spirv_id *)m->globals->pdata[i])->memory;
        if (other->bytes == b->bytes && other->size == b->size)
            memory.histories = other->histories;
        if (memory.histories)
            return memory;
    }
    for (const host_binding *other = bindings; other < bindings + DEV_MAX_BINDINGS && !memory.histories; other++)
        if (other->bytes == b->bytes && other->is_written)
            memory.histories = new_histories(m, b->size);
    return memory;
}

static void give_memory(machine *m, const uint32_t *at)
{
    give_cells(m, at, 1);
    spirv_id *id = &m->ids[at[2]];
    *id->cells = (uint64_t)at[2] << 32;
    SpvStorageClass storage = at[3];
    if (storage == SpvStorageClassStorageBuffer || storage == SpvStorageClassUniform) {
        id->memory = bind_buffer(m, id->binding);
        return;
    }
    if (storage == SpvStorageClassPushConstant) {
        id->memory = (memory_object){.bytes = (uint8_t *)m->dispatch->command->params, .size = DEV_PARAMS_BYTES};
        return;
    }
    bool is_shared = storage == SpvStorageClassWorkgroup;
    uint64_t size = id->type->element->bytes, all = is_shared ? size : size * m->lanes;
    if (all > 4ULL * MOST_CELLS) {
        machine_refuse(m, at);
        return;
    }
    id->memory = (memory_object){
        .name = id->name && *id->name ? id->name : "an unnamed variable",
        .bytes = DEV_NEW(&m->owner, uint8_t, all),
        .size = size,
        .lane_bytes = is_shared ? 0 : size,
        .is_set = storage == SpvStorageClassInput ? NULL : DEV_NEW(&m->owner, uint8_t, all),
        .histories = is_shared ? new_histories(m, size) : NULL,
    };
}

static void find_result_and_type(unsigned op, bool *has_result, bool *has_type)
{
    if (op < OP_TYPE_MATRIX || op > OP_CONSTRUCT_REPLICATE) {
        SpvHasResultAndType(op, has_result, has_type);
        return;
    }
    *has_result = op != OP_MATRIX_STORE;
    *has_type = *has_result && op != OP_TYPE_MATRIX;
}

void machine_load(machine *m)
{
    m->ids = DEV_NEW(&m->owner, spirv_id, m->module->words[SPIRV_BOUND_WORD]);
    m->globals = DEV_OWN(&m->owner, g_ptr_array_new(), g_ptr_array_unref);
    m->granule = sizeof(uint32_t);
    m->active = DEV_NEW(&m->owner, uint32_t, 1); /* constants are worked out in lane 0 */
    m->n_active = 1;
    uint32_t label = 0;
    SPIRV_EACH(at, m->module) {
        if (spirv_op(at) == SpvOpLabel)
            label = at[1];
        m->ids[label].starts_loop |= spirv_op(at) == SpvOpLoopMerge;
        bool has_result, has_type;
        find_result_and_type(spirv_op(at), &has_result, &has_type);
        if (has_result)
            m->ids[at[1 + has_type]].at = at;
        if (spirv_op(at) == SpvOpFunction && !m->lanes) {
            read_workgroup_size(m);
            for (guint i = 0; i < m->globals->len && !m->stop; i++)
                give_memory(m, ((spirv_id *)m->globals->pdata[i])->at);
        } else if (!m->lanes) {
            read_global(m, at, has_result, has_type);
        } else if (spirv_op(at) == SpvOpVariable) {
            give_memory(m, at);
        } else if (has_result && has_type) { /* a phi has a second row of lanes for its next values */
            give_cells(m, at, spirv_op(at) == SpvOpPhi ? 2 * m->lanes : m->lanes);
        }
        if (m->stop)
            return;
    }
}
