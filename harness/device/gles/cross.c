/* Vulkan's SPIR-V to GLSL ES, by SPIRV-Cross. */
#include "base/library.h"
#include "device/gles/es.h"

#include <spirv_cross/spirv_cross_c.h>

/* clang-format off */
#define CROSS_FUNCTIONS(X) \
    X(compiler_compile) X(compiler_create_compiler_options) X(compiler_get_active_interface_variables) \
    X(compiler_install_compiler_options) X(compiler_options_set_uint) X(compiler_set_decoration) \
    X(compiler_set_enabled_interface_variables) X(compiler_set_entry_point) X(context_create) \
    X(context_create_compiler) X(context_destroy) X(context_get_last_error_string) X(context_parse_spirv)
/* clang-format on */

typedef struct {
#define X(name) __typeof__(spvc_##name) *(name);
    CROSS_FUNCTIONS(X)
#undef X
} cross_functions;

static bool load(cross_functions *cross, GError **error)
{
    void *library =
        library_open((const char *[]){"libspirv-cross-c-shared.so.0", NULL}, "libspirv-cross-c-shared0", error);
#define X(name) &&library_symbol(library, "spvc_" #name, &cross->name, error)
    return library CROSS_FUNCTIONS(X);
#undef X
}

static bool set_options(const cross_functions *cross, spvc_compiler compiler, unsigned version)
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
    if (cross->compiler_create_compiler_options(compiler, &options) != SPVC_SUCCESS)
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++)
        if (cross->compiler_options_set_uint(options, settings[i].option, settings[i].value) != SPVC_SUCCESS)
            return false;
    return cross->compiler_install_compiler_options(compiler, options) == SPVC_SUCCESS;
}

/* The compiler leaves out the buffers that the entry point does not use. */
static spvc_compiler open_compiler(const cross_functions *cross, spvc_context context, const spirv_module *module,
                                   const char *entry)
{
    spvc_parsed_ir parsed;
    spvc_compiler compiler;
    spvc_set used;
    bool ok = cross->context_parse_spirv(context, module->words, module->count, &parsed) == SPVC_SUCCESS &&
              cross->context_create_compiler(context, SPVC_BACKEND_GLSL, parsed, SPVC_CAPTURE_MODE_TAKE_OWNERSHIP,
                                             &compiler) == SPVC_SUCCESS &&
              cross->compiler_set_entry_point(compiler, entry, SpvExecutionModelGLCompute) == SPVC_SUCCESS &&
              cross->compiler_get_active_interface_variables(compiler, &used) == SPVC_SUCCESS &&
              cross->compiler_set_enabled_interface_variables(compiler, used) == SPVC_SUCCESS;
    return ok ? compiler : NULL;
}

char *es_cross_compile(spirv_module *module, const char *entry, unsigned version, uint32_t push_binding, GError **error)
{
    cross_functions cross;
    spvc_context context;
    if (!load(&cross, error))
        return NULL;
    if (cross.context_create(&context) != SPVC_SUCCESS)
        return fail_null(error, ERROR_UNSUPPORTED, "SPIRV-Cross is out of memory");
    spirv_drop(module, SpvDecorationRelaxedPrecision);
    spvc_compiler compiler = open_compiler(&cross, context, module, entry);
    if (compiler && module->push_id)
        cross.compiler_set_decoration(compiler, module->push_id, SpvDecorationBinding, push_binding);
    const char *text = NULL;
    char *glsl = NULL;
    if (compiler && set_options(&cross, compiler, version) && cross.compiler_compile(compiler, &text) == SPVC_SUCCESS)
        glsl = g_strdup(text);
    else
        error_set(error, ERROR_UNSUPPORTED, "GLSL ES cannot express it: %s",
                  cross.context_get_last_error_string(context));
    cross.context_destroy(context);
    return glsl;
}
