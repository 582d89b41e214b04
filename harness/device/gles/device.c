/* Devices and buffers. */
#include <string.h>

#include "device/gles/es.h"

enum { DEDICATED_KIB_NVX = 0x9047 }; /* of GL_NVX_gpu_memory_info, which ES's headers lack */

static uint64_t integer(const es_device *d, GLenum what)
{
    GLint64 value = 0;
    d->gl.GetInteger64v(what, &value);
    return value;
}

static dev_limits limits_of(const es_device *d)
{
    /* ES states no limit for a buffer, and drivers keep sizes in 32 bits. */
    dev_limits limits = {.memory_bytes = 1024 * integer(d, DEDICATED_KIB_NVX),
                         .buffer_bytes = INT32_MAX,
                         .binding_bytes = integer(d, GL_MAX_SHADER_STORAGE_BLOCK_SIZE),
                         .offset_alignment = integer(d, GL_SHADER_STORAGE_BUFFER_OFFSET_ALIGNMENT),
                         .bindings = integer(d, GL_MAX_COMPUTE_SHADER_STORAGE_BLOCKS),
                         .local_total = integer(d, GL_MAX_COMPUTE_WORK_GROUP_INVOCATIONS),
                         .shared_bytes = integer(d, GL_MAX_COMPUTE_SHARED_MEMORY_SIZE),
                         .spirv_version = SPIRV_1_5};
    for (GLuint axis = 0; axis < 3; axis++) {
        d->gl.GetIntegeri_v(GL_MAX_COMPUTE_WORK_GROUP_COUNT, axis, (GLint *)&limits.groups[axis]);
        d->gl.GetIntegeri_v(GL_MAX_COMPUTE_WORK_GROUP_SIZE, axis, (GLint *)&limits.local[axis]);
    }
    return limits;
}

static dev_info describe(const es_device *d)
{
    dev_info info = {.limits = limits_of(d), .features = d->timestamp_bits ? DEV_TIMESTAMPS : 0};
    g_strlcpy(info.name, (const char *)d->gl.GetString(GL_RENDERER), sizeof info.name);
    g_strlcpy(info.driver, (const char *)d->gl.GetString(GL_VENDOR), sizeof info.driver);
    g_strlcpy(info.driver_version, (const char *)d->gl.GetString(GL_VERSION), sizeof info.driver_version);
    /* ES does not say what kind of device it drives. */
    bool own_memory = info.limits.memory_bytes || (strstr(info.driver, "NVIDIA") && !strstr(info.name, "Tegra"));
    info.kind = strstr(info.name, "softpipe") ? DEV_SOFTWARE : own_memory ? DEV_DISCRETE : DEV_INTEGRATED;
    return info;
}

static bool enumerate(GArray *infos, GError **error)
{
    es_device d = {0};
    if (!es_load(&d, error))
        return false;
    EGLDisplay displays[DEV_MAX_DEVICES];
    unsigned count = es_find_displays(&d, displays);
    if (!count)
        return fail(error, ERROR_NO_DEVICE, "no EGL driver starts without a display (install libegl-mesa0)");
    for (unsigned i = 0; i < count; i++) {
        if (es_context_open(&d, displays[i], NULL)) {
            dev_info info = describe(&d);
            g_array_append_val(infos, info);
        }
        es_context_close(&d);
    }
    return infos->len || fail(error, ERROR_NO_DEVICE, "no EGL driver gives an OpenGL ES 3.1 context");
}

static bool open_device(dev_device *device, GError **error)
{
    es_device *d = device->native;
    if (!es_load(d, error))
        return false;
    EGLDisplay displays[DEV_MAX_DEVICES];
    unsigned count = es_find_displays(d, displays);
    for (unsigned i = 0, index = 0; i < count; i++) {
        bool opened = es_context_open(d, displays[i], NULL);
        if (opened && index == device->info.index)
            return true;
        index += opened;
        es_context_close(d);
    }
    return fail(error, ERROR_NO_DEVICE, "the device is gone");
}

static void close_device(dev_device *device)
{
    es_context_close(device->native);
}

static bool buffer_new(dev_buffer *buffer, GError **error)
{
    const es_device *d = es_enter(buffer->device, error);
    if (!d)
        return false;
    d->gl.GenBuffers(1, buffer->native);
    d->gl.BindBuffer(GL_SHADER_STORAGE_BUFFER, es_handle(buffer));
    d->gl.BufferData(GL_SHADER_STORAGE_BUFFER, (GLsizeiptr)buffer->capacity, NULL,
                     buffer->memory == DEV_MEMORY_HOST ? GL_STREAM_READ : GL_STATIC_COPY);
    return es_check(d, "making a buffer", error);
}

static void buffer_free(dev_buffer *buffer)
{
    const es_device *d = es_enter(buffer->device, NULL);
    if (d)
        d->gl.DeleteBuffers(1, buffer->native);
}

static bool write_span(dev_span to, const void *from, GError **error)
{
    const es_device *d = es_enter(to.buffer->device, error);
    if (!d)
        return false;
    d->gl.BindBuffer(GL_COPY_WRITE_BUFFER, es_handle(to.buffer));
    d->gl.BufferSubData(GL_COPY_WRITE_BUFFER, to.offset, to.bytes, from);
    return es_check(d, "writing a buffer", error);
}

static bool read_span(dev_span from, void *to, GError **error)
{
    const es_device *d = es_enter(from.buffer->device, error);
    if (!d)
        return false;
    d->gl.BindBuffer(GL_COPY_READ_BUFFER, es_handle(from.buffer));
    const void *mapped = d->gl.MapBufferRange(GL_COPY_READ_BUFFER, from.offset, from.bytes, GL_MAP_READ_BIT);
    if (mapped)
        memcpy(to, mapped, from.bytes);
    bool intact = mapped && d->gl.UnmapBuffer(GL_COPY_READ_BUFFER);
    if (!es_check(d, "reading a buffer", error))
        return false;
    return intact || fail(error, ERROR_DEVICE, "a buffer's contents were lost");
}

const dev_backend dev_gles = {
    .device_size = sizeof(es_device),
    .buffer_size = sizeof(GLuint),
    .pipeline_size = sizeof(es_pipeline),
    .list_size = sizeof(es_list),
    .transfer_bytes = 16 << 20, /* a driver stages each transfer whole */
    .enumerate = enumerate,
    .open = open_device,
    .close = close_device,
    .buffer_new = buffer_new,
    .buffer_free = buffer_free,
    .write = write_span,
    .read = read_span,
    .pipeline_compile = es_pipeline_compile,
    .pipeline_finish = es_pipeline_finish,
    .pipeline_free = es_pipeline_free,
    .list_record = es_list_record,
    .list_free = es_list_free,
    .list_run = es_list_run,
};
