/* Compiles a program, and holds its blocks and uniforms against what it will be given. */
#include <string.h>

#include "device/gles/es.h"

enum { LOG_BYTES = 8192, NAME_BYTES = 256 };

static bool compile(const es_device *d, es_pipeline *p, const char *text, error_code blame, GError **error)
{
    GLuint shader = d->gl.CreateShader(GL_COMPUTE_SHADER);
    d->gl.ShaderSource(shader, 1, &text, NULL);
    d->gl.CompileShader(shader);
    GLint ok = GL_FALSE;
    char log[LOG_BYTES] = "";
    d->gl.GetShaderiv(shader, GL_COMPILE_STATUS, &ok);
    d->gl.GetShaderInfoLog(shader, sizeof log, NULL, log);
    if (ok) {
        p->program = d->gl.CreateProgram();
        d->gl.AttachShader(p->program, shader);
        d->gl.LinkProgram(p->program);
        d->gl.GetProgramiv(p->program, GL_LINK_STATUS, &ok);
        d->gl.GetProgramInfoLog(p->program, sizeof log, NULL, log);
    }
    d->gl.DeleteShader(shader);
    return es_check(d, "compiling", error) &&
           (ok ||
            fail(error, blame, "%s%s", blame == ERROR_INPUT ? "" : "GLSL ES cannot express it: ", g_strstrip(log)));
}

static GLint count_resources(const es_device *d, GLuint program, GLenum interface)
{
    GLint count = 0;
    d->gl.GetProgramInterfaceiv(program, interface, GL_ACTIVE_RESOURCES, &count);
    return count;
}

static GLint property(const es_device *d, GLuint program, GLenum interface, GLint index, GLenum what)
{
    GLint value = 0;
    d->gl.GetProgramResourceiv(program, interface, index, 1, &what, 1, NULL, &value);
    return value;
}

static bool check_blocks(const es_device *d, GLuint id, const dev_program *program, GLenum interface, GError **error)
{
    for (GLint i = 0; i < count_resources(d, id, interface); i++)
        if (property(d, id, interface, i, GL_REFERENCED_BY_COMPUTE_SHADER) &&
            !dev_check_binding(program, property(d, id, interface, i, GL_BUFFER_BINDING), interface == GL_UNIFORM_BLOCK,
                               error))
            return false;
    return true;
}

/* The param that a variable of a GL type takes. Its size is 0 if there is none. */
static dev_param param_for(GLenum type)
{
    static const GLenum types[][3] = {
        {GL_UNSIGNED_INT, GL_UNSIGNED_INT_VEC2, GL_UNSIGNED_INT_VEC4},
        {GL_INT, GL_INT_VEC2, GL_INT_VEC4},
        {GL_FLOAT, GL_FLOAT_VEC2, GL_FLOAT_VEC4},
        {GL_BOOL, GL_BOOL_VEC2, GL_BOOL_VEC4},
    };
    static const dev_param_type by_row[] = {DEV_PARAM_U32, DEV_PARAM_I32, DEV_PARAM_F32, DEV_PARAM_U32};
    for (size_t row = 0; row < G_N_ELEMENTS(types); row++)
        for (int column = 0; column < 3; column++)
            if (types[row][column] == type)
                return (dev_param){.type = by_row[row], .width = 1 << column, .size = 4 << column};
    return (dev_param){0};
}

static bool match_uniform(const es_device *d, dev_pipeline *pipeline, GLint index, GError **error)
{
    es_pipeline *p = pipeline->native;
    char name[NAME_BYTES] = "";
    d->gl.GetProgramResourceName(p->program, GL_UNIFORM, index, sizeof name, NULL, name);
    dev_param takes = param_for(property(d, p->program, GL_UNIFORM, index, GL_TYPE));
    const dev_params *params = dev_inline_params(pipeline);
    for (size_t i = 0; i < params->count; i++) {
        if (strcmp(params->at[i].name, name) != 0)
            continue;
        if (takes.size != params->at[i].size || takes.width != params->at[i].width)
            return fail(error, ERROR_INPUT, "the uniform '%s' is not a single %s", name,
                        params->at[i].size == 4 ? "int, uint, float or bool" : "value of its param's type");
        p->uniforms[i].location = property(d, p->program, GL_UNIFORM, index, GL_LOCATION);
        p->uniforms[i].type = takes.type;
        return true;
    }
    return fail(error, ERROR_INPUT, "the uniform '%s' is given no value", name);
}

/* A uniform that the compiler has removed is still in the text; a misspelt one is not. */
static bool check_declared(const char *text, const char *name, GError **error)
{
    g_autofree char *escaped = g_regex_escape_string(name, -1);
    g_autofree char *pattern = g_strdup_printf("\\b%s\\b", escaped);
    return g_regex_match_simple(pattern, text, G_REGEX_RAW, 0) ||
           fail(error, ERROR_INPUT, "there is no uniform '%s'", name);
}

static bool match_uniforms(const es_device *d, dev_pipeline *pipeline, const dev_program *program, GError **error)
{
    const es_pipeline *p = pipeline->native;
    for (GLint i = 0; i < count_resources(d, p->program, GL_UNIFORM); i++)
        if (property(d, p->program, GL_UNIFORM, i, GL_BLOCK_INDEX) < 0 && !match_uniform(d, pipeline, i, error))
            return false;
    for (size_t i = 0; i < dev_inline_params(pipeline)->count; i++)
        if (p->uniforms[i].location < 0 && !check_declared(program->data, program->params.at[i].name, error))
            return false;
    return true;
}

static bool give_params_a_slot(dev_pipeline *pipeline, GError **error)
{
    size_t slot = 0;
    while (slot < pipeline->n_slots && pipeline->slots[slot] != DEV_SLOT_UNUSED)
        slot++;
    if (slot == DEV_MAX_BINDINGS)
        return fail(error, ERROR_UNSUPPORTED, "no binding is left for its push constants");
    pipeline->slots[slot] = DEV_SLOT_PARAMS_UNIFORM;
    pipeline->params_slot = (int)slot;
    pipeline->n_slots = MAX(pipeline->n_slots, slot + 1);
    return true;
}

static bool from_spirv(const es_device *d, dev_pipeline *pipeline, const char *entry, spirv_module *module,
                       GError **error)
{
    if (module->push_id && !give_params_a_slot(pipeline, error))
        return false;
    g_autofree char *text = es_cross_compile(module, entry, d->glsl_version, pipeline->params_slot, error);
    return text && compile(d, pipeline->native, text, ERROR_UNSUPPORTED, error);
}

bool es_pipeline_new(dev_pipeline *pipeline, const dev_program *program, spirv_module *module, GError **error)
{
    const es_device *d = es_enter(pipeline->device, error);
    es_pipeline *p = pipeline->native;
    if (!d)
        return false;
    for (size_t i = 0; i < DEV_MAX_PARAMS; i++)
        p->uniforms[i].location = -1;
    if (module)
        return from_spirv(d, pipeline, program->entry, module, error);
    return compile(d, p, program->data, ERROR_INPUT, error) &&
           check_blocks(d, p->program, program, GL_SHADER_STORAGE_BLOCK, error) &&
           check_blocks(d, p->program, program, GL_UNIFORM_BLOCK, error) && match_uniforms(d, pipeline, program, error);
}

void es_pipeline_free(dev_pipeline *pipeline)
{
    const es_device *d = es_enter(pipeline->device, NULL);
    if (d)
        d->gl.DeleteProgram(((const es_pipeline *)pipeline->native)->program);
}
