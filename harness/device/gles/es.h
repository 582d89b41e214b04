/* What the files of the OpenGL ES back end share. */
#pragma once

#define EGL_NO_X11
#define GL_GLEXT_PROTOTYPES
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GLES3/gl31.h>

#include <GLES2/gl2ext.h>

#include "device/backend.h"

/* clang-format off */
#define EGL_FUNCTIONS(X) \
    X(BindAPI) X(ChooseConfig) X(CreateContext) X(DestroyContext) X(GetCurrentContext) X(GetError) X(GetProcAddress) \
    X(Initialize) X(MakeCurrent) X(QueryString)

#define GLES_FUNCTIONS(X) \
    X(BindBuffer) X(BindBufferRange) X(BufferData) X(BufferSubData) X(CopyBufferSubData) X(CreateShaderProgramv) \
    X(DeleteBuffers) X(DeleteProgram) X(DeleteQueries) X(DispatchCompute) X(Finish) X(GenBuffers) X(GenQueries) \
    X(GetError) X(GetInteger64v) X(GetIntegeri_v) X(GetIntegerv) X(GetProgramInfoLog) X(GetProgramInterfaceiv) \
    X(GetProgramResourceIndex) X(GetProgramResourceName) X(GetProgramResourceiv) X(GetProgramiv) \
    X(GetQueryObjectui64vEXT) X(GetQueryivEXT) X(GetString) X(MapBufferRange) X(MemoryBarrier) X(QueryCounterEXT) \
    X(UnmapBuffer) X(UseProgram)
/* clang-format on */

typedef struct {
#define X(name) __typeof__(egl##name) *(name);
    EGL_FUNCTIONS(X)
#undef X
} egl_functions;
extern egl_functions egl;

typedef struct {
#define X(name) __typeof__(gl##name) *(name);
    GLES_FUNCTIONS(X)
#undef X
} gles_functions;
extern gles_functions gl;

typedef struct {
    EGLDisplay candidates[DEV_MAX_DEVICES], display;
    EGLContext context;
    unsigned glsl_version; /* 310 or 320 */
    GLuint zeros;          /* the source of clears, for which ES has no call */
} es_device;

enum { GLES_ZEROS_BYTES = 1 << 20 };

typedef struct {
    GLuint program;
    struct {
        GLint location;
        void (*set)(GLint location, GLsizei count, const void *value); /* NULL if the compiler removed it */
    } uniforms[DEV_MAX_PARAMS];
} es_pipeline;

static inline GLuint es_handle(const dev_buffer *buffer)
{
    return GPOINTER_TO_UINT(buffer->native);
}

/* device.c: makes the device's context current, as every call must, since several may be open. */
bool es_enter(const dev_device *device, GError **error);

/* Fails if any call since the last check has. */
bool es_check(const char *doing, GError **error);

/* pipeline.c */
bool es_pipeline_compile(dev_pipeline *pipeline, GError **error);
bool es_pipeline_finish(dev_pipeline *pipeline, spirv_module *module, GError **error);

/* list.c */
bool es_list_run(dev_list *list, bool timed, GError **error);
