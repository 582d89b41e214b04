/* EGL with no window system. A display is shared by all in a process who ask for it, so none is ever terminated. */
#include <string.h>

#include "base/library.h"
#include "device/gles/es.h"

bool es_load(es_device *d, GError **error)
{
    void *library = library_open((const char *[]){"libEGL.so.1", NULL}, "libegl1", error);
#define X(name) &&library_symbol(library, "egl" #name, &d->egl.name, error)
    return library EGL_FUNCTIONS(X);
#undef X
}

unsigned es_find_displays(const es_device *d, EGLDisplay displays[DEV_MAX_DEVICES])
{
    const char *extensions = d->egl.QueryString(EGL_NO_DISPLAY, EGL_EXTENSIONS);
    PFNEGLGETPLATFORMDISPLAYEXTPROC display_of =
        (PFNEGLGETPLATFORMDISPLAYEXTPROC)d->egl.GetProcAddress("eglGetPlatformDisplayEXT");
    PFNEGLQUERYDEVICESEXTPROC query_devices = (PFNEGLQUERYDEVICESEXTPROC)d->egl.GetProcAddress("eglQueryDevicesEXT");
    if (!extensions || !display_of)
        return 0;
    EGLDeviceEXT devices[DEV_MAX_DEVICES];
    EGLint n_devices = 0;
    if (query_devices && strstr(extensions, "EGL_EXT_platform_device"))
        query_devices(DEV_MAX_DEVICES, devices, &n_devices);
    unsigned count = 0;
    for (EGLint i = 0; i < n_devices; i++) {
        displays[count] = display_of(EGL_PLATFORM_DEVICE_EXT, devices[i], NULL);
        if (displays[count] && d->egl.Initialize(displays[count], NULL, NULL))
            count++;
    }
    if (!count && strstr(extensions, "EGL_MESA_platform_surfaceless")) {
        displays[0] = display_of(EGL_PLATFORM_SURFACELESS_MESA, EGL_DEFAULT_DISPLAY, NULL);
        if (displays[0] && d->egl.Initialize(displays[0], NULL, NULL))
            count = 1;
    }
    return count;
}

static bool make_current(const es_device *d, GError **error)
{
    return d->egl.MakeCurrent(d->display, EGL_NO_SURFACE, EGL_NO_SURFACE, d->context) ||
           fail(error, ERROR_DEVICE, "eglMakeCurrent failed with EGL error 0x%x", d->egl.GetError());
}

static void read_capabilities(es_device *d)
{
    GLint minor = 0, bits = 0;
    d->gl.GetIntegerv(GL_MINOR_VERSION, &minor);
    d->glsl_version = minor >= 2 ? 320 : 310;
    if (strstr((const char *)d->gl.GetString(GL_EXTENSIONS), "GL_EXT_disjoint_timer_query"))
        d->gl.GetQueryivEXT(GL_TIMESTAMP_EXT, GL_QUERY_COUNTER_BITS_EXT, &bits);
    d->timestamp_bits = MIN(bits, 64);
}

bool es_context_open(es_device *d, EGLDisplay display, GError **error)
{
    static const EGLint wanted[] = {EGL_RENDERABLE_TYPE, EGL_OPENGL_ES3_BIT, EGL_SURFACE_TYPE, 0, EGL_NONE};
    static const EGLint version[] = {EGL_CONTEXT_MAJOR_VERSION, 3, EGL_CONTEXT_MINOR_VERSION, 1, EGL_NONE};
    EGLConfig config = NULL;
    EGLint count = 0;
    d->display = display;
    if (d->egl.BindAPI(EGL_OPENGL_ES_API) && d->egl.ChooseConfig(display, wanted, &config, 1, &count) && count)
        d->context = d->egl.CreateContext(display, config, EGL_NO_CONTEXT, version);
    if (!d->context)
        return fail(error, ERROR_NO_DEVICE, "the driver gives no OpenGL ES 3.1 context (EGL error 0x%x)",
                    d->egl.GetError());
    if (!make_current(d, error))
        return false;
#define X(name) d->gl.name = (__typeof__(gl##name) *)d->egl.GetProcAddress("gl" #name);
    GLES_FUNCTIONS(X)
#undef X
    read_capabilities(d);
    return true;
}

void es_context_close(es_device *d)
{
    if (!d->context)
        return;
    if (d->egl.GetCurrentContext() == d->context)
        d->egl.MakeCurrent(d->display, EGL_NO_SURFACE, EGL_NO_SURFACE, EGL_NO_CONTEXT);
    d->egl.DestroyContext(d->display, d->context);
    d->context = EGL_NO_CONTEXT;
}

es_device *es_enter(const dev_device *device, GError **error)
{
    es_device *d = device->native;
    if (d->egl.GetCurrentContext() != d->context && !make_current(d, error))
        return NULL;
    return d;
}

bool es_check(const es_device *d, const char *doing, GError **error)
{
    GLenum first = d->gl.GetError();
    /* There is a flag for each kind of error, and a lost context raises its own for ever. */
    for (int kinds = 0; first != GL_NO_ERROR && kinds < 8; kinds++)
        d->gl.GetError();
    if (first == GL_OUT_OF_MEMORY)
        return fail(error, ERROR_UNSUPPORTED, "%s: out of device memory", doing);
    if (first == GL_CONTEXT_LOST_KHR)
        return fail(error, ERROR_DEVICE, "%s: the device was lost", doing);
    return first == GL_NO_ERROR || fail(error, ERROR_DEVICE, "%s failed with GL error 0x%x", doing, first);
}
