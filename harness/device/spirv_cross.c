#include "device/spirv_cross.h"

#include "base/library.h"
#include "device/backend.h"

spirv_cross_functions spvc;

spvc_context spirv_cross_new(GError **error)
{
    void *library =
        library_open((const char *[]){"libspirv-cross-c-shared.so.0", NULL}, "libspirv-cross-c-shared0", error);
    if (!dev_load(library, "spvc_", DEV_NAMES(SPIRV_CROSS_FUNCTIONS), &spvc, error))
        return NULL;
    spvc_context context;
    if (spvc.context_create(&context) != SPVC_SUCCESS)
        return fail_null(error, ERROR_UNSUPPORTED, "SPIRV-Cross is out of memory");
    return context;
}

spvc_compiler spirv_cross_parse(spvc_context context, const spirv_module *module, spvc_backend backend)
{
    spvc_parsed_ir parsed;
    spvc_compiler compiler = NULL;
    if (spvc.context_parse_spirv(context, module->words, module->count, &parsed) == SPVC_SUCCESS)
        spvc.context_create_compiler(context, backend, parsed, SPVC_CAPTURE_MODE_TAKE_OWNERSHIP, &compiler);
    return compiler;
}

spvc_set spirv_cross_enter(spvc_compiler compiler, const char *entry)
{
    spvc_set used = NULL;
    if (spvc.compiler_set_entry_point(compiler, entry, SpvExecutionModelGLCompute) == SPVC_SUCCESS)
        spvc.compiler_get_active_interface_variables(compiler, &used);
    return used;
}

static bool set_options(spvc_compiler compiler, unsigned version)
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

char *spirv_to_glsl_es(const dev_pipeline *pipeline, spirv_module *module, unsigned version, GError **error)
{
    g_auto(spvc_context) context = spirv_cross_new(error);
    if (!context)
        return NULL;
    spirv_drop(module, SpvDecorationRelaxedPrecision);
    spvc_compiler compiler = spirv_cross_parse(context, module, SPVC_BACKEND_GLSL);
    spvc_set used = compiler ? spirv_cross_enter(compiler, pipeline->program.entry) : NULL;
    if (used && set_options(compiler, version)) {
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
