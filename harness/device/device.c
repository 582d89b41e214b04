/* Devices and buffers: their validation, and the way to each back end. */
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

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
    return api < DEV_API_COUNT && code <= DEV_CODE_WGSL && apis[api].codes >> code & 1;
}

bool dev_validating(void)
{
    const char *setting = g_getenv("ASSAY_VALIDATE");
    return setting && *setting && strcmp(setting, "0") != 0;
}

static const dev_backend *find_backend(dev_api api, GError **error)
{
    dev_quieten_drivers();
    if (api >= DEV_API_COUNT)
        return fail_null(error, ERROR_INPUT, "there is no API number %d", api);
    if (!apis[api].backend)
        error_set(error, ERROR_NO_DEVICE,
                  "this build has no %s back end (install its headers, then configure with -D%s=enabled)",
                  dev_api_names[api], dev_api_names[api]);
    return apis[api].backend;
}

/* Mesa 22.3 gives an invocation 65,535 iterations for all its loops together, and 26.2 has no limit. The releases
 * between them are taken to have it. */
static uint32_t llvmpipe_loop_iterations(const char *version)
{
    const char *mesa = strstr(version, "Mesa ");
    char *rest = NULL;
    uint64_t major = g_ascii_strtoull(mesa ? mesa + strlen("Mesa ") : version, &rest, 10);
    uint64_t minor = *rest == '.' ? g_ascii_strtoull(rest + 1, NULL, 10) : 0;
    return major > 26 || (major == 26 && minor >= 2) ? 0 : 65535;
}

static void complete_info(dev_info *info, dev_api api, unsigned index)
{
    info->api = api;
    info->index = index;
    g_snprintf(info->id, sizeof info->id, "%s:%u", dev_api_names[api], index);
    g_strstrip(info->name);
    dev_limits *limits = &info->limits;
    if (!limits->memory_bytes)
        limits->memory_bytes = (uint64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
    limits->buffer_bytes = MIN(limits->buffer_bytes, limits->memory_bytes) & ~(uint64_t)3;
    limits->offset_alignment = MAX(limits->offset_alignment, 16);
    limits->binding_bytes = MIN(limits->binding_bytes, limits->buffer_bytes) & ~(uint64_t)3;
    if (strstr(info->name, "llvmpipe")) {
        info->kind = DEV_SOFTWARE;
        limits->loop_iterations = llvmpipe_loop_iterations(info->driver_version);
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

bool dev_check_features(const dev_info *info, uint32_t features, GError **error)
{
    uint32_t missing = features & ~info->features;
    if (!missing)
        return true;
    g_autoptr(GString) names = g_string_new(NULL);
    for (int bit = 0; dev_feature_names[bit]; bit++)
        if (missing >> bit & 1)
            g_string_append_printf(names, "%s%s", names->len ? ", " : "", dev_feature_names[bit]);
    return fail(error, ERROR_UNSUPPORTED, "the device lacks %s", names->str);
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
    if (!device->backend->buffer_new(buffer, error))
        return NULL;
    return g_steal_pointer(&buffer);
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

/* The part of a span that starts `done` bytes in, and that the back end moves at once. */
static dev_span piece_of(dev_span span, uint64_t done)
{
    uint64_t most = span.buffer->device->backend->transfer_bytes;
    return (dev_span){.buffer = span.buffer, .offset = span.offset + done, .bytes = MIN(span.bytes - done, most)};
}

bool dev_write(dev_span to, const void *from, GError **error)
{
    if (!dev_check_span(to, error))
        return false;
    for (uint64_t done = 0; done < to.bytes; done += piece_of(to, done).bytes)
        if (!to.buffer->device->backend->write(piece_of(to, done), (const char *)from + done, error))
            return false;
    return true;
}

bool dev_read(dev_span from, void *to, GError **error)
{
    if (!dev_check_span(from, error))
        return false;
    for (uint64_t done = 0; done < from.bytes; done += piece_of(from, done).bytes)
        if (!from.buffer->device->backend->read(piece_of(from, done), (char *)to + done, error))
            return false;
    return true;
}
