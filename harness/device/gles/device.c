/* Contexts and buffers, on EGL with no window system. A process shares each display, so none is ever terminated. */
#include <string.h>

#include "base/library.h"
#include "device/gles/es.h"

enum { DEDICATED_KIB_NVX = 0x9047 }; /* of GL_NVX_gpu_memory_info, which ES's headers lack */

egl_functions egl;
gles_functions gl;

bool es_enter(const dev_device *device, GError **error)
{
    const es_device *d = device->native;
    if (egl.GetCurrentContext() == d->context ||
        egl.MakeCurrent(d->display, EGL_NO_SURFACE, EGL_NO_SURFACE, d->context))
        return true;
    return fail(error, ERROR_DEVICE, "eglMakeCurrent failed with EGL error 0x%x", egl.GetError());
}

bool es_check(const char *doing, GError **error)
{
    GLenum first = gl.GetError();
    /* There is a flag for each kind of error, and a lost context raises its own for ever. */
    for (int kinds = 0; first != GL_NO_ERROR && kinds < 8; kinds++)
        gl.GetError();
    if (first == GL_OUT_OF_MEMORY)
        return fail(error, ERROR_UNSUPPORTED, "%s: out of device memory", doing);
    if (first == GL_CONTEXT_LOST_KHR)
        return fail(error, ERROR_DEVICE, "%s: the device was lost", doing);
    return first == GL_NO_ERROR || fail(error, ERROR_DEVICE, "%s failed with GL error 0x%x", doing, first);
}

static void close_context(es_device *d)
{
    if (!d->context)
        return;
    if (egl.GetCurrentContext() == d->context)
        egl.MakeCurrent(d->display, EGL_NO_SURFACE, EGL_NO_SURFACE, EGL_NO_CONTEXT);
    egl.DestroyContext(d->display, g_steal_pointer(&d->context));
}

static void add_candidate(dev_device *device, EGLDisplay display)
{
    es_device *d = device->native;
    if (display && egl.Initialize(display, NULL, NULL))
        d->candidates[device->n_candidates++] = display;
}

static void find_displays(dev_device *device)
{
    const char *extensions = egl.QueryString(EGL_NO_DISPLAY, EGL_EXTENSIONS);
    PFNEGLGETPLATFORMDISPLAYEXTPROC display_of =
        (PFNEGLGETPLATFORMDISPLAYEXTPROC)egl.GetProcAddress("eglGetPlatformDisplayEXT");
    PFNEGLQUERYDEVICESEXTPROC query_devices = (PFNEGLQUERYDEVICESEXTPROC)egl.GetProcAddress("eglQueryDevicesEXT");
    if (!extensions || !display_of)
        return;
    EGLDeviceEXT devices[DEV_MAX_DEVICES];
    EGLint n_devices = 0;
    if (query_devices && strstr(extensions, "EGL_EXT_platform_device"))
        query_devices(DEV_MAX_DEVICES, devices, &n_devices);
    for (EGLint i = 0; i < n_devices; i++)
        add_candidate(device, display_of(EGL_PLATFORM_DEVICE_EXT, devices[i], NULL));
    if (!device->n_candidates && strstr(extensions, "EGL_MESA_platform_surfaceless"))
        add_candidate(device, display_of(EGL_PLATFORM_SURFACELESS_MESA, EGL_DEFAULT_DISPLAY, NULL));
}

static bool load(dev_device *device, GError **error)
{
    void *library = library_open((const char *[]){"libEGL.so.1", NULL}, "libegl1", error);
    if (!library_load(library, "egl", LIBRARY_NAMES(EGL_FUNCTIONS), &egl, error))
        return false;
    DEV_OWN(&device->owner, device->native, close_context);
    find_displays(device);
    return device->n_candidates ||
           fail(error, ERROR_NO_DEVICE, "no EGL driver starts without a display (install libegl-mesa0)");
}

static EGLContext create_context(EGLDisplay display)
{
    static const EGLint wanted[] = {EGL_RENDERABLE_TYPE, EGL_OPENGL_ES3_BIT, EGL_SURFACE_TYPE, 0, EGL_NONE};
    static const EGLint version[] = {EGL_CONTEXT_MAJOR_VERSION, 3, EGL_CONTEXT_MINOR_VERSION, 1, EGL_NONE};
    EGLConfig config = NULL;
    EGLint count = 0;
    if (!egl.BindAPI(EGL_OPENGL_ES_API) || !egl.ChooseConfig(display, wanted, &config, 1, &count) || !count)
        return EGL_NO_CONTEXT;
    return egl.CreateContext(display, config, EGL_NO_CONTEXT, version);
}

static uint64_t integer(GLenum what)
{
    GLint64 value = 0;
    gl.GetInteger64v(what, &value);
    return value;
}

static dev_limits limits_of(void)
{
    /* ES states no limit for a buffer, and drivers keep sizes in 32 bits. */
    dev_limits limits = {.memory_bytes = 1024 * integer(DEDICATED_KIB_NVX),
                         .buffer_bytes = INT32_MAX,
                         .binding_bytes = integer(GL_MAX_SHADER_STORAGE_BLOCK_SIZE),
                         .offset_alignment = integer(GL_SHADER_STORAGE_BUFFER_OFFSET_ALIGNMENT),
                         .bindings = integer(GL_MAX_COMPUTE_SHADER_STORAGE_BLOCKS),
                         .local_total = integer(GL_MAX_COMPUTE_WORK_GROUP_INVOCATIONS),
                         .shared_bytes = integer(GL_MAX_COMPUTE_SHARED_MEMORY_SIZE),
                         .spirv_version = SPIRV_1_5};
    for (GLuint axis = 0; axis < 3; axis++) {
        gl.GetIntegeri_v(GL_MAX_COMPUTE_WORK_GROUP_COUNT, axis, (GLint *)&limits.groups[axis]);
        gl.GetIntegeri_v(GL_MAX_COMPUTE_WORK_GROUP_SIZE, axis, (GLint *)&limits.local[axis]);
    }
    return limits;
}

static bool choose(dev_device *device, size_t candidate, dev_info *info)
{
    es_device *d = device->native;
    close_context(d);
    d->display = d->candidates[candidate];
    d->context = create_context(d->display);
    if (!d->context || !es_enter(device, NULL))
        return false;
#define X(name) gl.name = (__typeof__(gl##name) *)egl.GetProcAddress("gl" #name);
    GLES_FUNCTIONS(X)
#undef X
    d->glsl_version = integer(GL_MINOR_VERSION) >= 2 ? 320 : 310;
    GLint bits = 0;
    if (strstr((const char *)gl.GetString(GL_EXTENSIONS), "GL_EXT_disjoint_timer_query"))
        gl.GetQueryivEXT(GL_TIMESTAMP_EXT, GL_QUERY_COUNTER_BITS_EXT, &bits);
    device->timestamp_bits = MIN(bits, 64);

    *info = (dev_info){.limits = limits_of(), .features = bits ? DEV_TIMESTAMPS : 0};
    es_check("asking for the limits", NULL); /* A driver may not know all of them. */
    g_strlcpy(info->name, (const char *)gl.GetString(GL_RENDERER), sizeof info->name);
    g_strlcpy(info->driver, (const char *)gl.GetString(GL_VENDOR), sizeof info->driver);
    g_strlcpy(info->driver_version, (const char *)gl.GetString(GL_VERSION), sizeof info->driver_version);
    /* ES does not say what kind of device it drives. */
    bool own_memory = info->limits.memory_bytes || (strstr(info->driver, "NVIDIA") && !strstr(info->name, "Tegra"));
    info->kind = strstr(info->name, "softpipe") ? DEV_SOFTWARE : own_memory ? DEV_DISCRETE : DEV_INTEGRATED;
    return true;
}

static bool open_device(dev_device *device, GError **error)
{
    es_device *d = device->native;
    g_autofree void *zeros = g_malloc0(GLES_ZEROS_BYTES);
    gl.GenBuffers(1, &d->zeros);
    gl.BindBuffer(GL_COPY_READ_BUFFER, d->zeros);
    gl.BufferData(GL_COPY_READ_BUFFER, GLES_ZEROS_BYTES, zeros, GL_STATIC_DRAW);
    return es_check("making a buffer", error);
}

static void delete_buffer(const dev_buffer *buffer)
{
    if (es_enter(buffer->device, NULL))
        gl.DeleteBuffers(1, &(GLuint){es_handle(buffer)});
}

static bool buffer_new(dev_buffer *buffer, GError **error)
{
    if (!es_enter(buffer->device, error))
        return false;
    GLuint handle = 0;
    gl.GenBuffers(1, &handle);
    buffer->native = GUINT_TO_POINTER(handle);
    DEV_OWN(&buffer->owner, buffer, delete_buffer);
    gl.BindBuffer(GL_SHADER_STORAGE_BUFFER, handle);
    gl.BufferData(GL_SHADER_STORAGE_BUFFER, (GLsizeiptr)buffer->capacity, NULL,
                  buffer->memory == DEV_MEMORY_HOST ? GL_STREAM_READ : GL_STATIC_COPY);
    return es_check("making a buffer", error);
}

static bool write_span(dev_span to, const void *from, GError **error)
{
    if (!es_enter(to.buffer->device, error))
        return false;
    gl.BindBuffer(GL_COPY_WRITE_BUFFER, es_handle(to.buffer));
    gl.BufferSubData(GL_COPY_WRITE_BUFFER, to.offset, to.bytes, from);
    return es_check("writing a buffer", error);
}

static bool read_span(dev_span from, void *to, GError **error)
{
    if (!es_enter(from.buffer->device, error))
        return false;
    gl.BindBuffer(GL_COPY_READ_BUFFER, es_handle(from.buffer));
    const void *mapped = gl.MapBufferRange(GL_COPY_READ_BUFFER, from.offset, from.bytes, GL_MAP_READ_BIT);
    if (mapped)
        memcpy(to, mapped, from.bytes);
    bool intact = mapped && gl.UnmapBuffer(GL_COPY_READ_BUFFER);
    if (!es_check("reading a buffer", error))
        return false;
    return intact || fail(error, ERROR_DEVICE, "a buffer's contents were lost");
}

const dev_backend dev_gles = {
    .device_size = sizeof(es_device),
    .pipeline_size = sizeof(es_pipeline),
    .transfer_bytes = 16 << 20, /* a driver stages each transfer whole */
    .no_device = "no EGL driver gives an OpenGL ES 3.1 context",
    .load = load,
    .choose = choose,
    .open = open_device,
    .buffer_new = buffer_new,
    .write = write_span,
    .read = read_span,
    .pipeline_compile = es_pipeline_compile,
    .pipeline_finish = es_pipeline_finish,
    .list_run = es_list_run,
};
