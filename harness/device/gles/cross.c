/* Vulkan's SPIR-V to GLSL ES, by SPIRV-Cross. */
#include "device/gles/es.h"
#include "device/spirv_cross.h"

static bool set_options(const spirv_cross *cross, unsigned version)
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
    if (cross->compiler_create_compiler_options(cross->compiler, &options) != SPVC_SUCCESS)
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++)
        if (cross->compiler_options_set_uint(options, settings[i].option, settings[i].value) != SPVC_SUCCESS)
            return false;
    return cross->compiler_install_compiler_options(cross->compiler, options) == SPVC_SUCCESS;
}

static const char *translate(spirv_cross *cross, const dev_pipeline *pipeline, const spirv_module *module,
                             const char *entry)
{
    const es_device *d = pipeline->device->native;
    spvc_set used;
    if (!spirv_cross_parse(cross, module, SPVC_BACKEND_GLSL) || !spirv_cross_enter(cross, entry, &used))
        return NULL;
    /* The buffers that the entry point does not use are left out. */
    cross->compiler_set_enabled_interface_variables(cross->compiler, used);
    if (pipeline->interface.push.used)
        cross->compiler_set_decoration(cross->compiler, pipeline->interface.push.id, SpvDecorationBinding,
                                       pipeline->params_slot);
    const char *text = NULL;
    if (!set_options(cross, d->glsl_version) || cross->compiler_compile(cross->compiler, &text) != SPVC_SUCCESS)
        return NULL;
    return text;
}

char *es_cross_compile(const dev_pipeline *pipeline, spirv_module *module, const char *entry, GError **error)
{
    g_auto(spirv_cross) cross = {0};
    if (!spirv_cross_load(&cross, error))
        return NULL;
    spirv_drop(module, SpvDecorationRelaxedPrecision);
    const char *text = translate(&cross, pipeline, module, entry);
    if (!text)
        return fail_null(error, ERROR_UNSUPPORTED, "GLSL ES cannot express it: %s",
                         cross.context_get_last_error_string(cross.context));
    return g_strdup(text);
}
