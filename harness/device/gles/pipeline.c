/* Compiles a program, asks the driver for its blocks and uniforms, and matches the uniforms with the params. */
#include <string.h>

#include "device/gles/es.h"
#include "device/spirv_cross.h"

enum { LOG_BYTES = 8192, NAME_BYTES = 256 };

static void delete_program(const dev_pipeline *pipeline)
{
    if (es_enter(pipeline->device, NULL))
        gl.DeleteProgram(((const es_pipeline *)pipeline->native)->program);
}

static bool compile(dev_pipeline *pipeline, const char *text, error_code blame, GError **error)
{
    es_pipeline *p = pipeline->native;
    p->program = gl.CreateShaderProgramv(GL_COMPUTE_SHADER, 1, &text);
    DEV_OWN(&pipeline->owner, pipeline, delete_program);
    GLint ok = GL_FALSE;
    char log[LOG_BYTES] = "";
    gl.GetProgramiv(p->program, GL_LINK_STATUS, &ok);
    gl.GetProgramInfoLog(p->program, sizeof log, NULL, log);
    if (!es_check("compiling", error))
        return false;
    return ok || fail(error, blame, "%s%s", blame == ERROR_INPUT ? "" : "GLSL ES cannot express it: ", g_strstrip(log));
}

/* One of a linked program's lists of active resources, such as GL_UNIFORM. */
typedef struct {
    GLuint program;
    GLenum kind;
} resource_list;

static GLint count_of(resource_list list)
{
    GLint count = 0;
    gl.GetProgramInterfaceiv(list.program, list.kind, GL_ACTIVE_RESOURCES, &count);
    return count;
}

static GLint property(resource_list list, GLuint index, GLenum what)
{
    GLint value = 0;
    gl.GetProgramResourceiv(list.program, list.kind, index, 1, &what, 1, NULL, &value);
    return value;
}

static const char *name_of(resource_list list, GLuint index)
{
    char name[NAME_BYTES] = "";
    gl.GetProgramResourceName(list.program, list.kind, index, sizeof name, NULL, name);
    return g_intern_string(name);
}

/* The type of a variable, or of its elements. Its size is 0 unless that is a scalar or a vector. */
static dev_param type_of(resource_list list, GLuint index)
{
    static const struct {
        dev_param_type type;
        GLint by_width[4];
    } types[] = {
        {DEV_PARAM_U32, {GL_UNSIGNED_INT, GL_UNSIGNED_INT_VEC2, GL_UNSIGNED_INT_VEC3, GL_UNSIGNED_INT_VEC4}},
        {DEV_PARAM_I32, {GL_INT, GL_INT_VEC2, GL_INT_VEC3, GL_INT_VEC4}},
        {DEV_PARAM_F32, {GL_FLOAT, GL_FLOAT_VEC2, GL_FLOAT_VEC3, GL_FLOAT_VEC4}},
        {DEV_PARAM_U32, {GL_BOOL, GL_BOOL_VEC2, GL_BOOL_VEC3, GL_BOOL_VEC4}},
    };
    GLint type = property(list, index, GL_TYPE);
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++)
        for (uint32_t width = 1; width <= 4; width++)
            if (types[i].by_width[width - 1] == type)
                return (dev_param){.type = types[i].type, .width = width, .size = 4 * width};
    return (dev_param){0};
}

/* The param that a variable takes. An array takes none. */
static dev_param param_for(resource_list list, GLuint index)
{
    return strchr(name_of(list, index), '[') ? (dev_param){0} : type_of(list, index);
}

static int compare_offsets(const void *a, const void *b)
{
    return (int)((const dev_member *)a)->offset - (int)((const dev_member *)b)->offset;
}

/* GL names an array by its first element, and puts the block's name first if the block has an instance name. */
static GArray *list_scalars(resource_list variables, GLint block_index, const char *block_name)
{
    g_autoptr(GArray) members = g_array_new(false, false, sizeof(dev_member));
    g_autofree char *prefix = g_strconcat(block_name, ".", NULL);
    for (GLint i = 0; i < count_of(variables); i++) {
        if (property(variables, i, GL_BLOCK_INDEX) != block_index)
            continue;
        const char *name = name_of(variables, i);
        name += g_str_has_prefix(name, prefix) ? strlen(prefix) : 0;
        dev_param type = type_of(variables, i);
        GLint length = property(variables, i, GL_ARRAY_SIZE), stride = property(variables, i, GL_ARRAY_STRIDE);
        bool is_array = g_str_has_suffix(name, "[0]");
        /* Of a storage buffer's outer array, GL lists only the first element. */
        bool is_cut =
            variables.kind == GL_BUFFER_VARIABLE && strchr(name, '[') != (is_array ? strrchr(name, '[') : NULL);
        for (GLint element = 0; element < MAX(length, 1); element++) {
            uint32_t offset = property(variables, i, GL_OFFSET) + element * stride;
            if (!type.size || !length || is_cut || offset + type.size > DEV_PARAMS_BYTES)
                return NULL;
            g_autofree char *path = is_array
                                        ? g_strdup_printf("%.*s%d]", (int)(strlen(name) - strlen("0]")), name, element)
                                        : g_strdup(name);
            dev_members_add(members, path, type.type, type.width, offset);
        }
    }
    g_array_sort(members, compare_offsets);
    return g_steal_pointer(&members);
}

/* It ends at the first member that is no scalar or vector. */
static dev_block read_members(resource_list variables, GLint block_index)
{
    dev_block block = {0};
    uint32_t end = UINT32_MAX;
    for (GLint i = 0; i < count_of(variables); i++) {
        if (property(variables, i, GL_BLOCK_INDEX) != block_index)
            continue;
        dev_param member = param_for(variables, i);
        uint32_t offset = property(variables, i, GL_OFFSET) / 4;
        if (member.size)
            dev_block_add(&block, offset, member.width, member.type == DEV_PARAM_F32);
        else
            end = MIN(end, offset);
    }
    block.open = end != UINT32_MAX;
    block.words = MIN(block.words, end);
    return block;
}

/* GL does not tell whether a buffer is read-only. */
static void read_blocks(resource_list blocks, resource_list variables, dev_interface *interface)
{
    for (GLint i = 0; i < count_of(blocks); i++) {
        dev_resource resource = {.name = name_of(blocks, i),
                                 .kind = blocks.kind == GL_UNIFORM_BLOCK ? DEV_SLOT_PARAMS_UNIFORM : DEV_SLOT_WRITE,
                                 .binding = property(blocks, i, GL_BUFFER_BINDING),
                                 .used = property(blocks, i, GL_REFERENCED_BY_COMPUTE_SHADER),
                                 .block = read_members(variables, i)};
        resource.members = list_scalars(variables, i, resource.name);
        g_array_append_val(interface->resources, resource);
    }
}

bool es_pipeline_compile(dev_pipeline *pipeline, GError **error)
{
    const es_pipeline *p = pipeline->native;
    dev_interface *interface = &pipeline->interface;
    if (!es_enter(pipeline->device, error) || !compile(pipeline, pipeline->program.data, ERROR_INPUT, error))
        return false;
    g_ptr_array_add(interface->entries, (char *)g_intern_static_string("main"));
    dev_interface_find_entry(interface, pipeline->program.entry);
    gl.GetProgramiv(p->program, GL_COMPUTE_WORK_GROUP_SIZE, (GLint *)interface->local);

    resource_list uniforms = {p->program, GL_UNIFORM}, buffer_variables = {p->program, GL_BUFFER_VARIABLE};
    read_blocks((resource_list){p->program, GL_SHADER_STORAGE_BLOCK}, buffer_variables, interface);
    read_blocks((resource_list){p->program, GL_UNIFORM_BLOCK}, uniforms, interface);
    interface->push = (dev_resource){.name = "uniform", .members = g_array_new(false, false, sizeof(dev_member))};
    for (GLint i = 0; i < count_of(uniforms); i++) {
        dev_param takes = param_for(uniforms, i);
        dev_argument uniform = {
            .name = name_of(uniforms, i), .size = takes.size, .is_float = takes.type == DEV_PARAM_F32};
        if (property(uniforms, i, GL_BLOCK_INDEX) >= 0)
            continue;
        g_array_append_val(interface->arguments, uniform);
        dev_params *places = &interface->uniforms;
        if (dev_params_add(places, uniform.name, takes.type, takes.width, NULL))
            dev_members_add(interface->push.members, uniform.name, takes.type, takes.width,
                            places->at[places->count - 1].offset);
    }
    return es_check("reading a program's interface", error);
}

static bool match_uniform(dev_pipeline *pipeline, const char *name, GError **error)
{
    static const char *const suffixes[] = {[DEV_PARAM_U32] = "ui", [DEV_PARAM_I32] = "i", [DEV_PARAM_F32] = "f"};
    es_pipeline *p = pipeline->native;
    resource_list uniforms = {p->program, GL_UNIFORM};
    GLuint index = gl.GetProgramResourceIndex(p->program, GL_UNIFORM, name);
    dev_param takes = param_for(uniforms, index);
    const dev_params *params = dev_inline_params(pipeline);
    for (size_t i = 0; i < params->count; i++) {
        if (strcmp(params->at[i].name, name) != 0)
            continue;
        if (takes.size != params->at[i].size || takes.width != params->at[i].width)
            return fail(error, ERROR_INPUT, "the uniform '%s' is not a single %s", name,
                        params->at[i].size == 4 ? "int, uint, float or bool" : "value of its param's type");
        p->uniforms[i].location = property(uniforms, index, GL_LOCATION);
        /* GL converts nothing, so the type is the shader's. */
        g_autofree char *setter = g_strdup_printf("glUniform%u%sv", takes.width, suffixes[takes.type]);
        p->uniforms[i].set = (__typeof__(p->uniforms[i].set))egl.GetProcAddress(setter);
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

static bool match_uniforms(dev_pipeline *pipeline, GError **error)
{
    const es_pipeline *p = pipeline->native;
    const GArray *active = pipeline->interface.arguments;
    const dev_params *params = dev_inline_params(pipeline);
    for (size_t i = 0; i < active->len; i++)
        if (!match_uniform(pipeline, g_array_index(active, dev_argument, i).name, error))
            return false;
    for (size_t i = 0; i < params->count; i++)
        if (!p->uniforms[i].set && !check_declared(pipeline->program.data, params->at[i].name, error))
            return false;
    return true;
}

static bool give_params_a_slot(dev_pipeline *pipeline, GError **error)
{
    size_t slot = 0;
    while (slot < pipeline->program.n_slots && pipeline->program.slots[slot] != DEV_SLOT_UNUSED)
        slot++;
    if (slot == DEV_MAX_BINDINGS)
        return fail(error, ERROR_UNSUPPORTED, "no binding is left for its push constants");
    pipeline->program.slots[slot] = DEV_SLOT_PARAMS_UNIFORM;
    pipeline->program.parts[slot] = (dev_params_part){0};
    pipeline->params_slot = (int)slot;
    pipeline->program.n_slots = MAX(pipeline->program.n_slots, slot + 1);
    return true;
}

static bool set_translation_options(spvc_compiler compiler, unsigned version)
{
    const struct {
        spvc_compiler_option option;
        unsigned value;
    } settings[] = {
        {SPVC_COMPILER_OPTION_GLSL_VERSION, version},
        {SPVC_COMPILER_OPTION_GLSL_ES, true},
        {SPVC_COMPILER_OPTION_GLSL_ES_DEFAULT_FLOAT_PRECISION_HIGHP, true},
        {SPVC_COMPILER_OPTION_GLSL_ES_DEFAULT_INT_PRECISION_HIGHP, true},
        {SPVC_COMPILER_OPTION_GLSL_EMIT_PUSH_CONSTANT_AS_UNIFORM_BUFFER, true},
        /* unpackHalf2x16() is mediump, and so is arithmetic on its results unless they first go into variables. */
        {SPVC_COMPILER_OPTION_FORCE_TEMPORARY, true},
    };
    spvc_compiler_options options;
    if (spvc.compiler_create_compiler_options(compiler, &options) != SPVC_SUCCESS)
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++)
        if (spvc.compiler_options_set_uint(options, settings[i].option, settings[i].value) != SPVC_SUCCESS)
            return false;
    return spvc.compiler_install_compiler_options(compiler, options) == SPVC_SUCCESS;
}

/* SPIR-V as GLSL ES of a version such as 310. Push constants become a uniform block at the params slot. */
static char *translate(const dev_pipeline *pipeline, spirv_module *module, unsigned version, GError **error)
{
    g_auto(spvc_context) context = spirv_cross_new(error);
    if (!context)
        return NULL;
    spirv_drop(module, SpvDecorationRelaxedPrecision);
    spvc_compiler compiler = spirv_cross_parse(context, module, SPVC_BACKEND_GLSL);
    spvc_set used = compiler ? spirv_cross_enter(compiler, pipeline->program.entry) : NULL;
    if (used && set_translation_options(compiler, version)) {
        /* The buffers that the entry point does not use are left out. */
        spvc.compiler_set_enabled_interface_variables(compiler, used);
        if (pipeline->interface.push.used)
            spvc.compiler_set_decoration(compiler, pipeline->interface.push.id, SpvDecorationBinding,
                                         pipeline->params_slot);
        const char *text;
        if (spvc.compiler_compile(compiler, &text) == SPVC_SUCCESS)
            return g_strdup(text);
    }
    return fail_null(error, ERROR_UNSUPPORTED, "GLSL ES cannot express it: %s",
                     spvc.context_get_last_error_string(context));
}

bool es_pipeline_finish(dev_pipeline *pipeline, spirv_module *module, GError **error)
{
    const es_device *d = pipeline->device->native;
    if (!es_enter(pipeline->device, error))
        return false;
    if (!module)
        return match_uniforms(pipeline, error);
    if (pipeline->interface.push.used && !give_params_a_slot(pipeline, error))
        return false;
    g_autofree char *text = translate(pipeline, module, d->glsl_version, error);
    return text && compile(pipeline, text, ERROR_UNSUPPORTED, error);
}
