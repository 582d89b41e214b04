/* Reads a shader's interface from SPIR-V. The module may be any bytes, so no word of it is trusted. */
#include <string.h>

#include "kernel/reflect.h"
#include "kernel/spirv.h"

enum { MAX_IDS = 1 << 22, MAX_DEPTH = 16 };

typedef struct {
    const uint32_t *definition;
    const char *name;
    uint64_t decorations;                           /* a bit for each */
    uint32_t binding, set, stride, spec_id;         /* what those decorations say */
    uint32_t non_writable, non_readable;            /* of a structure: counts of members */
    uint32_t last_member, last_offset, float_words; /* of a structure */
    uint64_t value;                                 /* of a constant, or a type's size in bytes; 0 if it is not known */
    bool used;
} id;

typedef struct {
    const program_request *request;
    const uint32_t *start, *end;
    id *ids;
    uint32_t bound, entry, workgroup_size;
} module;

#define EACH_INSTRUCTION(at, from, m) for (const uint32_t *(at) = (from); (at) < (m)->end; (at) += spirv_length(at))

/* An ID that is out of range gives the entry of 0, which no valid module uses. */
static id *id_at(const module *m, const uint32_t *instruction, uint32_t word)
{
    uint32_t number = spirv_word(instruction, word);
    return &m->ids[number < m->bound ? number : 0];
}

static bool is(const id *i, uint32_t opcode)
{
    return i->definition && spirv_opcode(i->definition) == opcode;
}

static bool has(const id *i, int decoration)
{
    return i->decorations >> decoration & 1;
}

static bool is_sound(const uint32_t *words, size_t size, GError **error)
{
    size_t count = size / 4, last = 0, at = SPV_HEADER_WORDS;
    if (count < SPV_HEADER_WORDS || words[0] != SPV_MAGIC)
        return fail(error, ERROR_INPUT, "is not SPIR-V");
    for (; at < count && spirv_length(&words[at]); at += spirv_length(&words[at]))
        last = at;
    return (size % 4 == 0 && at == count && spirv_opcode(&words[last]) == SPV_FUNCTION_END &&
            words[SPV_BOUND_WORD] <= MAX_IDS) ||
           fail(error, ERROR_INPUT, "is damaged or cut short");
}

static uint32_t features_of(uint32_t capability)
{
    static const struct {
        uint32_t first, last, feature;
    } capabilities[] = {
        {9, 9, DEV_F16},
        {10, 10, DEV_F64},
        {11, 11, DEV_INT64},
        {22, 22, DEV_INT16},
        {39, 39, DEV_INT8},
        {61, 66, DEV_SUBGROUPS},
        {67, 67, DEV_SUBGROUP_CLUSTERS},
        {4433, 4434, DEV_STORAGE_16BIT},
        {4448, 4449, DEV_STORAGE_8BIT},
        {6016, 6019, DEV_INTEGER_DOT},
        {6022, 6022, DEV_COOPERATIVE_MATRIX},
        {6033, 6033, DEV_FLOAT_ATOMICS},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(capabilities); i++)
        if (capability >= capabilities[i].first && capability <= capabilities[i].last)
            return capabilities[i].feature;
    return 0;
}

static void decorate(module *m, const uint32_t *at)
{
    id *target = id_at(m, at, 1);
    uint32_t decoration = spirv_word(at, 2), value = spirv_word(at, 3);
    uint32_t *const fields[] = {[SPV_SPEC_ID] = &target->spec_id,
                                [SPV_ARRAY_STRIDE] = &target->stride,
                                [SPV_BINDING] = &target->binding,
                                [SPV_DESCRIPTOR_SET] = &target->set};
    if (decoration >= G_N_ELEMENTS(fields))
        return;
    target->decorations |= (uint64_t)1 << decoration;
    if (fields[decoration])
        *fields[decoration] = value;
    if (decoration == SPV_BUILT_IN && value == SPV_WORKGROUP_SIZE)
        m->workgroup_size = (uint32_t)(target - m->ids);
}

/* Runs after the types are known. */
static void decorate_member(const module *m, const uint32_t *at)
{
    id *structure = id_at(m, at, 1);
    uint32_t member = spirv_word(at, 2), decoration = spirv_word(at, 3), offset = spirv_word(at, 4);
    structure->non_writable += decoration == SPV_NON_WRITABLE;
    structure->non_readable += decoration == SPV_NON_READABLE;
    if (decoration != SPV_OFFSET || !is(structure, SPV_TYPE_STRUCT))
        return;
    if (offset >= structure->last_offset) {
        structure->last_member = member;
        structure->last_offset = offset;
    }
    const id *type = id_at(m, structure->definition, 2 + member);
    const id *scalar = is(type, SPV_TYPE_VECTOR) ? id_at(m, type->definition, 2) : type;
    if (is(scalar, SPV_TYPE_FLOAT) && scalar->value == 4)
        for (uint64_t word = offset / 4; word < MIN((offset + type->value) / 4, DEV_MAX_PARAMS); word++)
            structure->float_words |= 1U << word;
}

static uint64_t constant_value(const module *m, const uint32_t *at)
{
    const id *result = id_at(m, at, 2);
    const term_list *constants = &m->request->pass->constants;
    for (size_t i = 0; has(result, SPV_SPEC_ID) && i < constants->count; i++)
        if (constants->at[i].id == result->spec_id)
            return m->request->settings->constants[i];
    if (spirv_opcode(at) != SPV_SPEC_CONSTANT_OP)
        return spirv_word(at, 3);
    const id *first = id_at(m, at, 4);
    uint32_t operation = spirv_word(at, 3), a = (uint32_t)first->value, b = (uint32_t)id_at(m, at, 5)->value;
    if (operation == SPV_COMPOSITE_EXTRACT && first->definition)
        return id_at(m, first->definition, 3 + spirv_word(at, 5))->value;
    return operation == SPV_I_ADD ? a + b : operation == SPV_I_MUL ? a * b : operation == SPV_U_DIV && b ? a / b : 0;
}

/* Without padding, so never more than it takes in workgroup memory. */
static uint64_t type_bytes(const module *m, const uint32_t *at)
{
    uint32_t opcode = spirv_opcode(at);
    if (opcode == SPV_TYPE_INT || opcode == SPV_TYPE_FLOAT)
        return spirv_word(at, 2) / 8;
    if (opcode == SPV_TYPE_VECTOR || opcode == SPV_TYPE_MATRIX)
        return id_at(m, at, 2)->value * spirv_word(at, 3);
    if (opcode == SPV_TYPE_ARRAY)
        return id_at(m, at, 2)->value * id_at(m, at, 3)->value;
    uint64_t bytes = 0;
    for (uint32_t member = 2; opcode == SPV_TYPE_STRUCT && member < spirv_length(at); member++)
        bytes += id_at(m, at, member)->value;
    return bytes;
}

static void index_module(module *m, shader_interface *shader, GPtrArray *entries)
{
    EACH_INSTRUCTION(at, m->start, m)
    {
        uint32_t opcode = spirv_opcode(at);
        if (opcode == SPV_CAPABILITY) {
            shader->features |= features_of(spirv_word(at, 1));
        } else if (opcode == SPV_ENTRY_POINT && spirv_word(at, 1) == SPV_GL_COMPUTE) {
            g_ptr_array_add(entries, (char *)spirv_text(at, 3));
            if (g_str_equal(spirv_text(at, 3), m->request->pass->entry))
                m->entry = (uint32_t)(id_at(m, at, 2) - m->ids);
        } else if (opcode == SPV_NAME) {
            id_at(m, at, 1)->name = spirv_text(at, 2);
        } else if (opcode == SPV_DECORATE) {
            decorate(m, at);
        } else if (opcode >= SPV_TYPE_VOID && opcode <= SPV_TYPE_POINTER) {
            id_at(m, at, 1)->definition = at;
            id_at(m, at, 1)->value = type_bytes(m, at);
        } else if ((opcode >= SPV_CONSTANT_TRUE && opcode <= SPV_FUNCTION) || opcode == SPV_VARIABLE) {
            id_at(m, at, 2)->definition = at;
            id_at(m, at, 2)->value = constant_value(m, at);
        }
    }
    EACH_INSTRUCTION(at, m->start, m)
    if (spirv_opcode(at) == SPV_MEMBER_DECORATE)
        decorate_member(m, at);
}

/* Marks a variable, or a function and all that it reaches. */
static void use(const module *m, id *target, int depth)
{
    if (target->used)
        return;
    target->used = true;
    if (!is(target, SPV_FUNCTION) || depth > MAX_DEPTH * MAX_DEPTH)
        return;
    EACH_INSTRUCTION(at, target->definition, m)
    {
        uint32_t opcode = spirv_opcode(at);
        if (opcode == SPV_FUNCTION_END)
            break;
        if (opcode == SPV_STORE || opcode == SPV_COPY_MEMORY) {
            use(m, id_at(m, at, 1), depth + 1);
            use(m, id_at(m, at, 2), depth + 1);
        }
        if (opcode == SPV_LOAD || opcode == SPV_COPY_OBJECT ||
            (opcode >= SPV_ACCESS_CHAIN && opcode <= SPV_ARRAY_LENGTH))
            use(m, id_at(m, at, 3), depth + 1);
        for (uint32_t word = 3; opcode == SPV_FUNCTION_CALL && word < spirv_length(at); word++)
            use(m, id_at(m, at, word), depth + 1);
    }
}

/* Adds a type that starts at a byte of the block, and ends it. */
static void measure(const module *m, const id *type, uint64_t start, int depth, shader_block *block)
{
    if (is(type, SPV_TYPE_STRUCT) && depth < MAX_DEPTH) {
        block->floats |= start / 4 < DEV_MAX_PARAMS ? type->float_words << start / 4 : 0;
        measure(m, id_at(m, type->definition, 2 + type->last_member), start + type->last_offset, depth + 1, block);
    } else if (is(type, SPV_TYPE_ARRAY) && depth < MAX_DEPTH && id_at(m, type->definition, 3)->value) {
        uint64_t before_last = (id_at(m, type->definition, 3)->value - 1) * type->stride;
        measure(m, id_at(m, type->definition, 2), start + before_last, depth + 1, block);
    } else {
        block->open = !type->value || is(type, SPV_TYPE_MATRIX);
        block->words = (uint32_t)((start + type->value + 3) / 4);
    }
}

static bool read_variable(const module *m, const id *variable, shader_interface *shader, GError **error)
{
    const id *pointer = id_at(m, variable->definition, 1);
    const id *type = pointer->definition ? id_at(m, pointer->definition, 3) : pointer;
    uint32_t class = spirv_word(variable->definition, 3);
    const char *name = variable->name && *variable->name ? variable->name : type->name ? type->name : "unnamed";
    if (class == SPV_WORKGROUP && variable->used && !has(type, SPV_BLOCK)) /* such blocks overlay each other */
        shader->shared_bytes += type->value;
    if (class != SPV_PUSH_CONSTANT && class != SPV_UNIFORM && class != SPV_STORAGE_BUFFER &&
        class != SPV_UNIFORM_CONSTANT)
        return true;
    if (!is(type, SPV_TYPE_STRUCT) || variable->set || variable->binding >= DEV_MAX_BINDINGS)
        return !variable->used ||
               fail(error, ERROR_INPUT, "uses %s, but a manifest binds only single buffers, in set 0 at 0 to %d", name,
                    DEV_MAX_BINDINGS - 1);

    uint32_t members = spirv_length(type->definition) - 2;
    bool storage = class == SPV_STORAGE_BUFFER || has(type, SPV_BUFFER_BLOCK);
    bool read_only = has(variable, SPV_NON_WRITABLE) || type->non_writable >= members;
    shader_binding found = {.kind = !storage    ? DEV_SLOT_PARAMS_UNIFORM
                                    : read_only ? DEV_SLOT_READ
                                                : DEV_SLOT_WRITE,
                            .used = variable->used,
                            .write_only = has(variable, SPV_NON_READABLE) || type->non_readable >= members};
    g_strlcpy(found.name, name, sizeof found.name);
    measure(m, type, 0, 0, &found.block);

    /* One binding may have several views. */
    shader_binding *slot = class == SPV_PUSH_CONSTANT ? &shader->push : &shader->bindings[variable->binding];
    if (slot->used && found.used) {
        slot->kind = MAX(slot->kind, found.kind);
        slot->write_only &= found.write_only;
    } else if (!slot->used) {
        *slot = found;
    }
    return true;
}

static void read_workgroup(const module *m, shader_interface *shader)
{
    EACH_INSTRUCTION(at, m->start, m)
    {
        bool literal = spirv_opcode(at) == SPV_EXECUTION_MODE && spirv_word(at, 2) == SPV_LOCAL_SIZE;
        bool by_id = spirv_opcode(at) == SPV_EXECUTION_MODE_ID && spirv_word(at, 2) == SPV_LOCAL_SIZE_ID;
        for (uint32_t d = 0; (literal || by_id) && spirv_word(at, 1) == m->entry && d < 3; d++)
            shader->local[d] = literal ? spirv_word(at, 3 + d) : (uint32_t)id_at(m, at, 3 + d)->value;
    }
    const uint32_t *override = m->workgroup_size ? m->ids[m->workgroup_size].definition : NULL;
    for (uint32_t d = 0; override && d < 3; d++)
        shader->local[d] = (uint32_t)id_at(m, override, 3 + d)->value;
}

static bool blame_source(const program_request *request, GError **error)
{
    g_prefix_error(error, "%s ", shader_path(request));
    return manifest_blame(request->kernel, request->pass->source_line, error);
}

bool reflect_spirv(const program_request *request, GBytes *code, shader_interface *shader, GError **error)
{
    size_t size = 0;
    const uint32_t *words = g_bytes_get_data(code, &size);
    if (!is_sound(words, size, error))
        return blame_source(request, error);
    g_autofree id *ids = g_new0(id, words[SPV_BOUND_WORD] + 1);
    g_autoptr(GPtrArray) entries = g_ptr_array_new();
    module m = {request, words + SPV_HEADER_WORDS, words + size / 4, ids, words[SPV_BOUND_WORD]};
    index_module(&m, shader, entries);
    g_ptr_array_add(entries, NULL);
    if (!m.entry)
        return shader_lacks_entry(request, (const char *const *)entries->pdata, error);
    if (!is(&ids[m.entry], SPV_FUNCTION))
        return fail(error, ERROR_INPUT, "is damaged or cut short") || blame_source(request, error);

    use(&m, &ids[m.entry], 0);
    for (uint32_t i = 1; i < m.bound; i++)
        if (is(&ids[i], SPV_VARIABLE) && !read_variable(&m, &ids[i], shader, error))
            return blame_source(request, error);
    read_workgroup(&m, shader);
    uint32_t version = words[SPV_VERSION_WORD], newest = request->device->limits.spirv_version;
    return version <= newest || fail(error, ERROR_UNSUPPORTED, "it is SPIR-V %u.%u and the device takes %u.%u",
                                     version >> 16, version >> 8 & 0xFF, newest >> 16, newest >> 8 & 0xFF);
}
