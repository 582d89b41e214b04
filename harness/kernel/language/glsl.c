/* Vulkan's GLSL, which shaderc compiles to SPIR-V. */
#include "kernel/glsl.h"
#include "kernel/language.h"

/* The extensions that an old shaderc lacks. */
static const struct {
    const char *name;
    dev_feature feature;
} extensions[] = {
    {"GL_EXT_integer_dot_product", DEV_INTEGER_DOT},
    {"GL_KHR_cooperative_matrix", DEV_COOPERATIVE_MATRIX},
};

/* In 1.6 the size of a subgroup may vary unasked, and no kernel gains from it. The translators behind ES and WebGPU
 * are surest of the old versions. */
static GBytes *compile(const char *text, const dev_info *device, bool with_lines, GError **error)
{
    uint32_t version = MIN(device->limits.spirv_version, device->api == DEV_VULKAN ? SPIRV_1_5 : SPIRV_1_3);
    if (with_lines)
        return glsl_compile_with_lines(text, LANGUAGE_SOURCE_NAME, version, error);
    return glsl_compile(text, LANGUAGE_SOURCE_NAME, version, error);
}

static bool compiler_has(uint32_t features, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(extensions); i++)
        if (features & extensions[i].feature && !glsl_knows(extensions[i].name, error))
            return false;
    return true;
}

static bool check_demands(const outline *source, const char *refusal G_GNUC_UNUSED,
                          const dev_info *device G_GNUC_UNUSED, GError **error)
{
    uint32_t features = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(extensions); i++)
        if (token_find_pair(source->directives, "extension", extensions[i].name) >= 0 ||
            token_find_pair(source->conditional, "extension", extensions[i].name) >= 0)
            features |= extensions[i].feature;
    return compiler_has(features, error);
}

const kernel_language language_glsl = {
    .title = "GLSL",
    .word = "glsl",
    .endings = {".comp", ".glsl"},
    .code = DEV_CODE_SPIRV,
    .place_pattern = LANGUAGE_SOURCE_NAME ":(\\d+)",
    .slot_noun = "binding",
    .inline_params = "its push constants",
    .set_constants = language_spirv_set_constants,
    .compile = compile,
    .compiler_has = compiler_has,
    .check_demands = check_demands,
    .sketch = language_spirv_sketch,
    .add_loop_watch = language_spirv_add_loop_watch,
};
