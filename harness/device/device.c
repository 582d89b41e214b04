/* Devices, buffers and pipelines: their validation, and the way to each back end. */
#include <inttypes.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "config.h"
#include "device/backend.h"

const char *const dev_api_names[] = {"vulkan", "opencl", "gles", "webgpu", NULL};
const char *const dev_kind_names[] = {"software", "integrated", "discrete", NULL};
const char *const dev_feature_names[] = {"subgroups",
                                         "subgroup_clusters",
                                         "subgroup_size_control",
                                         "f16",
                                         "f64",
                                         "int8",
                                         "int16",
                                         "int64",
                                         "storage_8bit",
                                         "storage_16bit",
                                         "integer_dot",
                                         "cooperative_matrix",
                                         "float_atomics",
                                         "timestamps",
                                         NULL};

static const char *const code_names[] = {"SPIR-V", "GLSL ES", "OpenCL C", "WGSL"};

static const struct {
    const dev_backend *backend; /* NULL if the build left it out */
    unsigned codes;
} apis[DEV_API_COUNT] = {
    [DEV_VULKAN] = {ASSAY_BACKEND_VULKAN, 1 << DEV_CODE_SPIRV},
    [DEV_OPENCL] = {ASSAY_BACKEND_OPENCL, 1 << DEV_CODE_OPENCL_C},
    [DEV_GLES] = {ASSAY_BACKEND_GLES, 1 << DEV_CODE_GLSL_ES | 1 << DEV_CODE_SPIRV},
    [DEV_WEBGPU] = {ASSAY_BACKEND_WEBGPU, 1 << DEV_CODE_WGSL | 1 << DEV_CODE_SPIRV},
};

bool dev_takes(dev_api api, dev_code code)
{
    return api < DEV_API_COUNT && code < G_N_ELEMENTS(code_names) && apis[api].codes >> code & 1;
}

static const dev_backend *find_backend(dev_api api, GError **error)
{
    if (api >= DEV_API_COUNT)
        return fail_null(error, ERROR_INPUT, "there is no API number %d", api);
    if (!apis[api].backend)
        error_set(error, ERROR_NO_DEVICE,
                  "this build has no %s back end (install its headers, then configure with -D%s=enabled)",
                  dev_api_names[api], dev_api_names[api]);
    return apis[api].backend;
}

static void complete_info(dev_info *info, dev_api api, unsigned index)
{
    info->api = api;
    info->index = index;
    g_snprintf(info->id, sizeof info->id, "%s:%u", dev_api_names[api], index);
    g_strstrip(info->name);
    dev_limits *limits = &info->limits;
    limits->offset_alignment = MAX(limits->offset_alignment, 16);
    limits->binding_bytes = MIN(limits->binding_bytes, limits->buffer_bytes) & ~(uint64_t)3;
    if (strstr(info->name, "llvmpipe")) {
        info->kind = DEV_SOFTWARE;
        limits->loop_iterations = DEV_LLVMPIPE_LOOP_ITERATIONS;
    }
}

size_t dev_enumerate(dev_api api, dev_info *infos, size_t capacity, GError **error)
{
    const dev_backend *backend = find_backend(api, error);
    g_autoptr(GArray) found = g_array_new(false, true, sizeof(dev_info));
    if (!backend || !backend->enumerate(found, error))
        return 0;
    if (!found->len)
        error_set(error, ERROR_NO_DEVICE, "no %s driver offers a device that can compute", dev_api_names[api]);
    size_t count = MIN(found->len, capacity);
    for (size_t i = 0; i < count; i++) {
        infos[i] = g_array_index(found, dev_info, i);
        complete_info(&infos[i], api, i);
    }
    return count;
}

dev_device *dev_open(const dev_info *info, GError **error)
{
    const dev_backend *backend = find_backend(info->api, error);
    if (!backend)
        return NULL;
    g_autoptr(dev_device) device = g_new(dev_device, 1);
    *device = (dev_device){.backend = backend, .info = *info, .native = g_malloc0(backend->device_size)};
    if (backend->open(device, error))
        return g_steal_pointer(&device);
    g_prefix_error(error, "%s: ", info->id);
    return NULL;
}

void dev_close(dev_device *device)
{
    if (!device)
        return;
    device->backend->close(device);
    g_free(device->native);
    g_free(device);
}

const dev_info *dev_describe(const dev_device *device)
{
    return &device->info;
}

uint64_t dev_allocated(const dev_device *device)
{
    return device->allocated;
}

/* Several drivers allocate lazily, and would fail only at the first use, or be killed there. */
static bool check_room(const dev_device *device, uint64_t bytes, dev_memory memory, GError **error)
{
    const dev_info *info = &device->info;
    if (bytes > info->limits.buffer_bytes)
        return fail(error, ERROR_UNSUPPORTED, "a buffer of %s is past the limit of %s, which is %s",
                    text_bytes(bytes).text, info->id, text_bytes(info->limits.buffer_bytes).text);
    if (info->kind != DEV_DISCRETE || memory == DEV_MEMORY_HOST)
        return memory_suffices(bytes, "a buffer", error);
    if (device->allocated + bytes > info->limits.memory_bytes)
        return fail(error, ERROR_UNSUPPORTED, "%s of buffers do not fit in the %s of %s",
                    text_bytes(device->allocated + bytes).text, text_bytes(info->limits.memory_bytes).text, info->id);
    return true;
}

dev_buffer *dev_buffer_new(dev_device *device, uint64_t bytes, dev_memory memory, GError **error)
{
    if (!check_room(device, bytes, memory, error))
        return NULL;
    g_autoptr(dev_buffer) buffer = g_new(dev_buffer, 1);
    *buffer = (dev_buffer){.device = device,
                           .bytes = bytes,
                           .capacity = MAX((bytes + 3) & ~(uint64_t)3, 4),
                           .memory = memory,
                           .native = g_malloc0(device->backend->buffer_size)};
    device->allocated += bytes;
    return device->backend->buffer_new(buffer, error) ? g_steal_pointer(&buffer) : NULL;
}

void dev_buffer_free(dev_buffer *buffer)
{
    if (!buffer)
        return;
    buffer->device->backend->buffer_free(buffer);
    buffer->device->allocated -= buffer->bytes;
    g_free(buffer->native);
    g_free(buffer);
}

bool dev_check_span(dev_span span, GError **error)
{
    if (!span.buffer)
        return fail(error, ERROR_INPUT, "a span has no buffer");
    if (span.offset % 4 || span.bytes % 4)
        return fail(error, ERROR_INPUT, "a span of %" PRIu64 " bytes at %" PRIu64 " is not made of whole 32-bit words",
                    span.bytes, span.offset);
    if (span.offset > span.buffer->capacity || span.bytes > span.buffer->capacity - span.offset)
        return fail(error, ERROR_INPUT, "a span of %" PRIu64 " bytes at %" PRIu64 " ends past its buffer of %" PRIu64,
                    span.bytes, span.offset, span.buffer->bytes);
    return true;
}

bool dev_write(dev_span to, const void *from, GError **error)
{
    return dev_check_span(to, error) && (!to.bytes || to.buffer->device->backend->write(to, from, error));
}

bool dev_read(dev_span from, void *to, GError **error)
{
    return dev_check_span(from, error) && (!from.bytes || from.buffer->device->backend->read(from, to, error));
}

static bool is_params(dev_slot slot)
{
    return slot == DEV_SLOT_PARAMS_STORAGE || slot == DEV_SLOT_PARAMS_UNIFORM;
}

static bool check_slots(const dev_info *info, const dev_program *program, GError **error)
{
    if (program->n_slots > DEV_MAX_BINDINGS || program->n_params > DEV_MAX_PARAMS ||
        program->n_constants > DEV_MAX_CONSTANTS)
        return fail(error, ERROR_INPUT, "a program has at most %d bindings, %d params and %d constants",
                    DEV_MAX_BINDINGS, DEV_MAX_PARAMS, DEV_MAX_CONSTANTS);
    unsigned params = 0, storage = 0;
    for (size_t i = 0; i < program->n_slots; i++) {
        params += is_params(program->slots[i]);
        storage += program->slots[i] != DEV_SLOT_UNUSED && program->slots[i] != DEV_SLOT_PARAMS_UNIFORM;
    }
    if (params > 1)
        return fail(error, ERROR_INPUT, "the params are bound %u times", params);
    if (program->code == DEV_CODE_WGSL && program->n_params && !params)
        return fail(error, ERROR_INPUT, "WGSL takes params only in a buffer, and none is bound");
    if (program->code == DEV_CODE_GLSL_ES && program->n_params && !params && !program->uniforms)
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
    g_autoptr(dev_pipeline) pipeline = g_new(dev_pipeline, 1);
    *pipeline = (dev_pipeline){.device = device,
                               .name = g_strdup(program->name),
                               .n_slots = program->n_slots,
                               .n_params = program->n_params,
                               .params_slot = -1,
                               .counts_items = program->code == DEV_CODE_OPENCL_C && !has_local(program),
                               .native = g_malloc0(device->backend->pipeline_size)};
    for (size_t i = 0; i < program->n_slots; i++) {
        pipeline->slots[i] = program->slots[i];
        if (is_params(program->slots[i]))
            pipeline->params_slot = (int)i;
    }
    return device->backend->pipeline_new(pipeline, program, error) ? g_steal_pointer(&pipeline) : NULL;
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
