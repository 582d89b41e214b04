/* Pipelines: all that can be said of a program before a driver sees it. */
#include "base/text.h"
#include "device/backend.h"

enum { MAX_PUSH_BYTES = 128 }; /* what every Vulkan driver offers */

static const char *const code_names[] = {"SPIR-V", "GLSL ES", "OpenCL C", "WGSL"};

static bool is_params(dev_slot slot)
{
    return slot == DEV_SLOT_PARAMS_STORAGE || slot == DEV_SLOT_PARAMS_UNIFORM;
}

static int params_slot(const dev_program *program)
{
    for (size_t i = 0; i < program->n_slots; i++)
        if (is_params(program->slots[i]))
            return (int)i;
    return -1;
}

static bool check_slots(const dev_info *info, const dev_program *program, GError **error)
{
    if (program->n_slots > DEV_MAX_BINDINGS || program->n_constants > DEV_MAX_CONSTANTS)
        return fail(error, ERROR_INPUT, "a program has at most %d bindings and %d constants", DEV_MAX_BINDINGS,
                    DEV_MAX_CONSTANTS);
    unsigned params = 0, storage = 0;
    for (size_t i = 0; i < program->n_slots; i++) {
        params += is_params(program->slots[i]);
        storage += program->slots[i] != DEV_SLOT_UNUSED && program->slots[i] != DEV_SLOT_PARAMS_UNIFORM;
    }
    if (params > 1)
        return fail(error, ERROR_INPUT, "the params are bound %u times", params);
    if (program->code == DEV_CODE_WGSL && program->params.count && !params)
        return fail(error, ERROR_INPUT, "WGSL takes params only in a buffer, and none is bound");
    if (program->code == DEV_CODE_GLSL_ES && program->params.count && !params && !program->params.at[0].name)
        return fail(error, ERROR_INPUT, "GLSL ES takes params in a buffer or as named uniforms, and has neither");
    if (storage > info->limits.bindings)
        return fail(error, ERROR_UNSUPPORTED, "it binds %u storage buffers, and %s allows %u", storage, info->id,
                    info->limits.bindings);
    return true;
}

bool dev_check_local(const dev_info *info, const uint32_t local[3], GError **error)
{
    const dev_limits *limits = &info->limits;
    if (!local[0] || !local[1] || !local[2])
        return fail(error, ERROR_INPUT, "a workgroup of %u x %u x %u is empty", local[0], local[1], local[2]);
    if (local[0] > limits->local[0] || local[1] > limits->local[1] || local[2] > limits->local[2] ||
        (uint64_t)local[0] * local[1] * local[2] > limits->local_total)
        return fail(error, ERROR_UNSUPPORTED,
                    "a workgroup of %u x %u x %u is past the limits of %s (%u x %u x %u, and %u in all)", local[0],
                    local[1], local[2], info->id, limits->local[0], limits->local[1], limits->local[2],
                    limits->local_total);
    return true;
}

bool dev_check_shared(const dev_info *info, uint64_t bytes, GError **error)
{
    return bytes <= info->limits.shared_bytes ||
           fail(error, ERROR_UNSUPPORTED, "it needs %s of workgroup memory, and %s has %s", text_bytes(bytes).text,
                info->id, text_bytes(info->limits.shared_bytes).text);
}

bool dev_check_binding(const dev_program *program, uint32_t binding, bool uniform, GError **error)
{
    static const char *const kinds[] = {"storage", "uniform"};
    if (binding >= program->n_slots || program->slots[binding] == DEV_SLOT_UNUSED)
        return fail(error, ERROR_INPUT, "the shader uses binding %u, which is not bound", binding);
    if (uniform != (program->slots[binding] == DEV_SLOT_PARAMS_UNIFORM))
        return fail(error, ERROR_INPUT, "the shader has a %s buffer at binding %u, and is given a %s buffer",
                    kinds[uniform], binding, kinds[!uniform]);
    return true;
}

static bool check_subgroup_size(const dev_info *info, uint32_t size, GError **error)
{
    if (!size)
        return true;
    if (size & (size - 1))
        return fail(error, ERROR_INPUT, "a subgroup size of %u is not a power of two", size);
    if (!(info->features & DEV_SUBGROUP_SIZE_CONTROL))
        return fail(error, ERROR_UNSUPPORTED, "%s lets no program choose its subgroup size", info->id);
    if (size < info->limits.subgroup_min || size > info->limits.subgroup_max)
        return fail(error, ERROR_UNSUPPORTED, "%s has subgroups of %u to %u, not %u", info->id,
                    info->limits.subgroup_min, info->limits.subgroup_max, size);
    return true;
}

static bool has_local(const dev_program *program)
{
    return program->local[0] || program->local[1] || program->local[2];
}

static bool check_program(const dev_info *info, const dev_program *program, GError **error)
{
    if (program->code >= G_N_ELEMENTS(code_names) || !program->data || !program->size)
        return fail(error, ERROR_INPUT, "there is no code");
    if (!dev_takes(info->api, program->code))
        return fail(error, ERROR_UNSUPPORTED, "%s takes no %s", dev_api_names[info->api], code_names[program->code]);
    if (program->code == DEV_CODE_OPENCL_C && has_local(program) && !dev_check_local(info, program->local, error))
        return false;
    return check_slots(info, program, error) && check_subgroup_size(info, program->subgroup_size, error);
}

static bool check_resource(const dev_program *program, const spirv_resource *resource, GError **error)
{
    if (resource->kind == SPIRV_OPAQUE)
        return fail(error, ERROR_INPUT, "binding %u is not a single buffer", resource->binding);
    if (resource->set)
        return fail(error, ERROR_INPUT, "the shader uses descriptor set %u, and only set 0 is bound", resource->set);
    return dev_check_binding(program, resource->binding, resource->kind == SPIRV_UNIFORM, error);
}

static bool check_module(const dev_info *info, const dev_program *program, const spirv_module *module, GError **error)
{
    uint32_t version = module->words[1], newest = info->limits.spirv_version;
    if (version > newest)
        return fail(error, ERROR_UNSUPPORTED, "it is SPIR-V %u.%u, and %s takes up to %u.%u", version >> 16,
                    version >> 8 & 0xff, info->id, newest >> 16, newest >> 8 & 0xff);
    for (size_t i = 0; i < module->resources->len; i++)
        if (!check_resource(program, &g_array_index(module->resources, spirv_resource, i), error))
            return false;
    size_t pushed = params_slot(program) < 0 ? program->params.bytes : 0;
    if (pushed > MAX_PUSH_BYTES)
        return fail(error, ERROR_UNSUPPORTED, "push constants hold %d bytes, not %zu", MAX_PUSH_BYTES, pushed);
    if (module->push_bytes > pushed)
        return fail(error, ERROR_INPUT, "the shader has %zu words of push constants, and is given %zu",
                    (size_t)(module->push_bytes + 3) / 4, pushed / 4);
    bool sized = module->local[0] && module->local[1] && module->local[2];
    return (!sized || dev_check_local(info, module->local, error)) &&
           dev_check_shared(info, module->shared_bytes, error);
}

static dev_program with_defaults(dev_program program)
{
    program.name = program.name ? program.name : "a program";
    program.entry = program.entry ? program.entry : "main";
    for (int axis = 1; axis < 3 && program.local[0]; axis++)
        program.local[axis] = MAX(program.local[axis], 1);
    return program;
}

static dev_pipeline *make_pipeline(dev_device *device, const dev_program *program, GError **error)
{
    g_autoptr(spirv_module) module = NULL;
    if (program->code == DEV_CODE_SPIRV) {
        module = spirv_read(program, error);
        if (!module || !check_module(&device->info, program, module, error))
            return NULL;
    }
    g_autoptr(dev_pipeline) pipeline = g_new(dev_pipeline, 1);
    *pipeline = (dev_pipeline){.device = device,
                               .name = g_strdup(program->name),
                               .n_slots = program->n_slots,
                               .params = program->params,
                               .params_slot = params_slot(program),
                               .counts_items = program->code == DEV_CODE_OPENCL_C && !has_local(program),
                               .native = g_malloc0(device->backend->pipeline_size)};
    for (size_t i = 0; i < program->n_slots; i++)
        pipeline->slots[i] = program->slots[i];
    return device->backend->pipeline_new(pipeline, program, module, error) ? g_steal_pointer(&pipeline) : NULL;
}

dev_pipeline *dev_pipeline_new(dev_device *device, const dev_program *program, GError **error)
{
    dev_program whole = with_defaults(*program);
    dev_pipeline *pipeline = check_program(&device->info, &whole, error) ? make_pipeline(device, &whole, error) : NULL;
    if (!pipeline)
        g_prefix_error(error, "%s: ", whole.name);
    return pipeline;
}

void dev_pipeline_free(dev_pipeline *pipeline)
{
    if (!pipeline)
        return;
    pipeline->device->backend->pipeline_free(pipeline);
    g_free(pipeline->native);
    g_free(pipeline->name);
    g_free(pipeline);
}
