/* Reads the interface of a SPIR-V program with SPIRV-Cross. */
#include "device/spirv_cross.h"

enum {
    FIRST_EXTENSION_OPCODE = 4096,
    COOPERATIVE_MATRIX_KHR = 6022, /* a capability that is newer than some headers */
    MAX_NESTING = 32,              /* of types: valid SPIR-V has no cycles, but a file may */
};

/* The library lists no workgroup variables, so they are shown to it as atomic counters, which Vulkan does not have. */
static const spvc_resource_type WORKGROUP_VARIABLES = SPVC_RESOURCE_TYPE_ATOMIC_COUNTER;

static void show_workgroup_variable(uint32_t *at)
{
    uint32_t place = spirv_op(at) == SpvOpVariable ? 3 : 2;
    if (spirv_word(at, place) == SpvStorageClassWorkgroup)
        at[place] = SpvStorageClassAtomicCounter;
}

/* The library refuses a type that is newer than itself, as a cooperative matrix is to Debian 12's. No interface holds
 * one, so it becomes an empty struct, and a new kind of constant becomes an undefined value. */
static void hide_declaration(uint32_t *at, bool is_type)
{
    uint32_t length = spirv_length(at), kept = is_type ? 2 : 3;
    if (length < kept)
        return;
    at[0] = kept << SpvWordCountShift | (is_type ? SpvOpTypeStruct : SpvOpUndef);
    for (uint32_t i = kept; i < length; i++)
        at[i] = 1 << SpvWordCountShift | SpvOpNop;
}

static void prepare(spirv_module *module)
{
    /* From 1.4 on, the library leaves out the buffers that the entry point does not list. */
    module->words[SPIRV_VERSION_WORD] = SPIRV_1_3;
    g_autoptr(GHashTable) types = g_hash_table_new(NULL, NULL);
    SPIRV_EACH(at, module) {
        SpvOp op = spirv_op(at);
        void *first_id = GUINT_TO_POINTER(spirv_word(at, 1));
        if (op == SpvOpFunction)
            return;
        if (op == SpvOpVariable || op == SpvOpTypePointer)
            show_workgroup_variable(at);
        /* Extensions' decorations come before the first type. A constant starts with its type. */
        if ((uint32_t)op >= FIRST_EXTENSION_OPCODE && g_hash_table_size(types))
            hide_declaration(at, !g_hash_table_contains(types, first_id));
        if (spirv_op(at) >= SpvOpTypeVoid && spirv_op(at) <= SpvOpTypeFunction)
            g_hash_table_add(types, first_id);
    }
}

static uint32_t read_features(spvc_compiler compiler)
{
    static const struct {
        uint32_t feature, first, last;
    } ranges[] = {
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
    const SpvCapability *declared = NULL;
    size_t count = 0;
    spvc.compiler_get_declared_capabilities(compiler, &declared, &count);
    uint32_t features = 0;
    for (size_t i = 0; i < count; i++)
        for (size_t r = 0; r < G_N_ELEMENTS(ranges); r++)
            if (declared[i] >= ranges[r].first && declared[i] <= MAX(ranges[r].first, ranges[r].last))
                features |= ranges[r].feature;
    return features;
}

/* A component of a constant, or 0 if an expression gives it. */
static uint32_t constant_value(spvc_compiler compiler, spvc_constant_id id, unsigned component)
{
    spvc_constant constant = spvc.compiler_get_constant_handle(compiler, id);
    return constant ? spvc.constant_get_scalar_u32(constant, 0, component) : 0;
}

static uint32_t read_local_size(spvc_compiler compiler, unsigned axis)
{
    spvc_constant_id id =
        spvc.compiler_get_execution_mode_argument_by_index(compiler, SpvExecutionModeLocalSizeId, axis);
    if (id)
        return constant_value(compiler, id, 0);
    spvc_specialization_constant x, y, z;
    spvc_constant_id built_in = spvc.compiler_get_work_group_size_specialization_constants(compiler, &x, &y, &z);
    if (built_in)
        return constant_value(compiler, built_in, axis);
    return spvc.compiler_get_execution_mode_argument_by_index(compiler, SpvExecutionModeLocalSize, axis);
}

/* As if it had no padding. */
static uint64_t packed_bytes(spvc_compiler compiler, spvc_type_id id, int depth)
{
    spvc_type type = spvc.compiler_get_type_handle(compiler, id);
    if (!type || depth == MAX_NESTING)
        return 0;
    uint64_t bytes = spvc.type_get_bit_width(type) / 8 * spvc.type_get_vector_size(type) * spvc.type_get_columns(type);
    for (unsigned i = 0; i < spvc.type_get_num_member_types(type); i++)
        bytes += packed_bytes(compiler, spvc.type_get_member_type(type, i), depth + 1);
    for (unsigned i = 0; i < spvc.type_get_num_array_dimensions(type); i++) {
        uint32_t length = spvc.type_get_array_dimension(type, i);
        bytes *= spvc.type_array_dimension_is_literal(type, i) ? length : constant_value(compiler, length, 0);
    }
    return bytes;
}

static dev_block read_block(spvc_compiler compiler, spvc_type_id id)
{
    dev_block block = {0};
    spvc_type structure = spvc.compiler_get_type_handle(compiler, id);
    for (unsigned i = 0; i < spvc.type_get_num_member_types(structure); i++) {
        spvc_type type = spvc.compiler_get_type_handle(compiler, spvc.type_get_member_type(structure, i));
        if (!type || spvc.type_get_bit_width(type) != 32 || spvc.type_get_columns(type) > 1 ||
            spvc.type_get_num_array_dimensions(type)) {
            block.open = true;
            continue;
        }
        uint32_t offset = spvc.compiler_get_member_decoration(compiler, id, i, SpvDecorationOffset);
        dev_block_add(&block, offset / 4, spvc.type_get_vector_size(type),
                      spvc.type_get_basetype(type) == SPVC_BASETYPE_FP32);
    }
    return block;
}

static bool buffer_has(spvc_compiler compiler, spvc_variable_id id, SpvDecoration decoration)
{
    const SpvDecoration *decorations = NULL;
    size_t count = 0;
    spvc.compiler_get_buffer_block_decorations(compiler, id, &decorations, &count);
    for (size_t i = 0; i < count; i++)
        if (decorations[i] == decoration)
            return true;
    return false;
}

static dev_resource describe(spvc_compiler compiler, const spvc_reflected_resource *found, spvc_resource_type kind)
{
    const char *name = spvc.compiler_get_name(compiler, found->id);
    if (!*name)
        name = spvc.compiler_get_name(compiler, found->base_type_id);
    dev_resource resource = {.name = g_intern_string(*name ? name : "unnamed"),
                             .id = found->id,
                             .set = spvc.compiler_get_decoration(compiler, found->id, SpvDecorationDescriptorSet),
                             .binding = spvc.compiler_get_decoration(compiler, found->id, SpvDecorationBinding)};
    spvc_type type = spvc.compiler_get_type_handle(compiler, found->type_id);
    if (spvc.type_get_basetype(type) != SPVC_BASETYPE_STRUCT || spvc.type_get_num_array_dimensions(type))
        return resource;
    resource.block = read_block(compiler, found->base_type_id);
    resource.members = spirv_members(compiler, found->base_type_id);
    resource.write_only = buffer_has(compiler, found->id, SpvDecorationNonReadable);
    if (kind != SPVC_RESOURCE_TYPE_STORAGE_BUFFER)
        resource.kind = DEV_SLOT_PARAMS_UNIFORM;
    else
        resource.kind = buffer_has(compiler, found->id, SpvDecorationNonWritable) ? DEV_SLOT_READ : DEV_SLOT_WRITE;
    return resource;
}

static void read_resources(spvc_compiler compiler, spvc_resources all, spvc_resources used, spvc_resource_type kind,
                           dev_interface *interface)
{
    const spvc_reflected_resource *found = NULL, *reached = NULL;
    size_t n_found = 0, n_reached = 0;
    spvc.resources_get_resource_list_for_type(all, kind, &found, &n_found);
    spvc.resources_get_resource_list_for_type(used, kind, &reached, &n_reached);
    for (size_t i = 0; i < n_found; i++) {
        dev_resource resource = describe(compiler, &found[i], kind);
        for (size_t r = 0; r < n_reached; r++)
            resource.used |= reached[r].id == resource.id;
        if (kind != SPVC_RESOURCE_TYPE_PUSH_CONSTANT) {
            g_array_append_val(interface->resources, resource);
        } else if (!interface->push.used) {
            size_t bytes = 0;
            spvc_type type = spvc.compiler_get_type_handle(compiler, found[i].base_type_id);
            spvc.compiler_get_declared_struct_size(compiler, type, &bytes);
            resource.block.words = (bytes + 3) / 4;
            dev_resource_clear(&interface->push);
            interface->push = resource;
        } else {
            dev_resource_clear(&resource);
        }
    }
}

static bool read_variables(spvc_compiler compiler, const char *entry, dev_interface *interface)
{
    static const spvc_resource_type kinds[] = {
        SPVC_RESOURCE_TYPE_STORAGE_BUFFER,    SPVC_RESOURCE_TYPE_UNIFORM_BUFFER,
        SPVC_RESOURCE_TYPE_PUSH_CONSTANT,     SPVC_RESOURCE_TYPE_STORAGE_IMAGE,
        SPVC_RESOURCE_TYPE_SAMPLED_IMAGE,     SPVC_RESOURCE_TYPE_SEPARATE_IMAGE,
        SPVC_RESOURCE_TYPE_SEPARATE_SAMPLERS, SPVC_RESOURCE_TYPE_ACCELERATION_STRUCTURE};
    spvc_set active = spirv_cross_enter(compiler, entry);
    spvc_resources all, used;
    if (!active || spvc.compiler_create_shader_resources(compiler, &all) != SPVC_SUCCESS ||
        spvc.compiler_create_shader_resources_for_active_variables(compiler, &used, active) != SPVC_SUCCESS)
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        read_resources(compiler, all, used, kinds[i], interface);
    const spvc_reflected_resource *shared = NULL;
    size_t count = 0;
    spvc.resources_get_resource_list_for_type(used, WORKGROUP_VARIABLES, &shared, &count);
    for (size_t i = 0; i < count; i++) /* Blocks alias one another, so they are left out. */
        if (!spvc.compiler_has_decoration(compiler, shared[i].base_type_id, SpvDecorationBlock))
            interface->shared_bytes += packed_bytes(compiler, shared[i].type_id, 0);
    return true;
}

static bool cannot_read(spvc_context context, GError **error)
{
    return fail(error, ERROR_INPUT, "the SPIR-V is damaged or cut short: %s",
                spvc.context_get_last_error_string(context));
}

bool spirv_reflect(const dev_program *program, dev_interface *interface, GError **error)
{
    g_autoptr(spirv_module) module = spirv_read(program, error);
    g_auto(spvc_context) context = module ? spirv_cross_new(error) : NULL;
    if (!context)
        return false;
    prepare(module);
    spvc_compiler compiler = spirv_cross_parse(context, module, SPVC_BACKEND_NONE);
    if (!compiler)
        return cannot_read(context, error);

    const spvc_entry_point *entries = NULL;
    size_t count = 0;
    spvc.compiler_get_entry_points(compiler, &entries, &count);
    for (size_t i = 0; i < count; i++)
        if (entries[i].execution_model == SpvExecutionModelGLCompute)
            g_ptr_array_add(interface->entries, (char *)g_intern_string(entries[i].name));
    if (!dev_interface_find_entry(interface, program->entry))
        return true;

    if (!read_variables(compiler, program->entry, interface))
        return cannot_read(context, error);
    interface->features = read_features(compiler);
    for (unsigned axis = 0; axis < 3; axis++)
        interface->local[axis] = read_local_size(compiler, axis);
    return true;
}
