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
    X(AttachShader) X(BindBuffer) X(BindBufferRange) X(BufferData) X(BufferSubData) X(CompileShader) \
    X(CopyBufferSubData) X(CreateProgram) X(CreateShader) X(DeleteBuffers) X(DeleteProgram) X(DeleteQueries) \
    X(DeleteShader) X(DispatchCompute) X(Finish) X(GenBuffers) X(GenQueries) X(GetError) X(GetInteger64v) \
    X(GetIntegeri_v) X(GetIntegerv) X(GetProgramInfoLog) X(GetProgramInterfaceiv) X(GetProgramResourceIndex) \
    X(GetProgramResourceName) X(GetProgramResourceiv) X(GetProgramiv) X(GetQueryObjectui64vEXT) X(GetQueryivEXT) \
    X(GetShaderInfoLog) X(GetShaderiv) X(GetString) X(LinkProgram) X(MapBufferRange) X(MemoryBarrier) \
    X(QueryCounterEXT) X(ShaderSource) X(Uniform1fv) X(Uniform1iv) X(Uniform1uiv) X(Uniform2fv) X(Uniform2iv) \
    X(Uniform2uiv) X(Uniform4fv) X(Uniform4iv) X(Uniform4uiv) X(UnmapBuffer) X(UseProgram)
/* clang-format on */

typedef struct {
    struct {
#define X(name) __typeof__(egl##name) *(name);
        EGL_FUNCTIONS(X)
#undef X
    } egl;
    struct {
#define X(name) __typeof__(gl##name) *(name);
        GLES_FUNCTIONS(X)
#undef X
    } gl;
    EGLDisplay display;
    EGLContext context;
    unsigned glsl_version; /* 310 or 320 */
    unsigned timestamp_bits;
    GLuint zeros; /* the source of clears */
} es_device;

typedef struct {
    GLuint program;
    struct {
        GLint location;      /* -1, which GL ignores, if the compiler removed it */
        dev_param_type type; /* as the shader declares it: GL converts nothing */
    } uniforms[DEV_MAX_PARAMS];
} es_pipeline;

typedef struct {
    GLuint *queries;
} es_list;

static inline GLuint es_handle(const dev_buffer *buffer)
{
    return *(GLuint *)buffer->native;
}

/* context.c */
bool es_load(es_device *d, GError **error);

/* The displays that may have a device, in a stable order. Returns their count. */
unsigned es_find_displays(const es_device *d, EGLDisplay displays[DEV_MAX_DEVICES]);

/* Makes an ES 3.1 context, and makes it current. */
bool es_context_open(es_device *d, EGLDisplay display, GError **error);
void es_context_close(es_device *d);

/* Makes the device's context current, as every call must, since several may be open. NULL if that fails. */
es_device *es_enter(const dev_device *device, GError **error);

/* Fails if any call since the last check has. */
bool es_check(const es_device *d, const char *doing, GError **error);

/* cross.c: GLSL ES for a module. Its push constants become a uniform block at the pipeline's params slot. */
char *es_cross_compile(const dev_pipeline *pipeline, spirv_module *module, const char *entry, GError **error);

/* pipeline.c */
bool es_pipeline_compile(dev_pipeline *pipeline, const dev_program *program, GError **error);
bool es_pipeline_finish(dev_pipeline *pipeline, const dev_program *program, spirv_module *module, GError **error);
void es_pipeline_free(dev_pipeline *pipeline);

/* list.c */
bool es_list_record(dev_list *list, GError **error);
void es_list_free(dev_list *list);
bool es_list_run(dev_list *list, double *seconds, GError **error);
