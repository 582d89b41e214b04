#include "kernel/program.h"

#include <inttypes.h>
#include <string.h>

#include "kernel/glsl.h"
#include "kernel/reflect.h"

static void add_macro(GString *macros, const kernel *k, const char *name, const char *value)
{
    g_string_append_printf(macros, k->language == KERNEL_WGSL ? "const %s = %s;\n" : "#define %s %s\n", name, value);
}

static void add_number(GString *macros, const kernel *k, const char *name, int64_t value)
{
    char text[24];
    g_snprintf(text, sizeof text, "%" PRId64, value);
    add_macro(macros, k, name, text);
}

static void add_upper_case(GString *macros, const kernel *k, const char *prefix, const char *word, int64_t value)
{
    g_autofree char *upper = g_ascii_strup(word, -1);
    g_autofree char *name = g_strconcat(prefix, upper, NULL);
    add_number(macros, k, name, value);
}

static void add_real(GString *macros, const kernel *k, const char *name, uint32_t bits)
{
    float value;
    memcpy(&value, &bits, sizeof value);
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    g_autofree char *text = g_strconcat(g_ascii_formatd(digits, sizeof digits, "%.9e", value), "f", NULL);
    add_macro(macros, k, name, text);
}

static char *macros_for(const program_request *r)
{
    const kernel *k = r->kernel;
    GString *macros = g_string_new(NULL);
    add_upper_case(macros, k, "ASSAY_", dev_api_names[r->device->api], 1);
    if (r->device->kind == DEV_SOFTWARE || k->language == KERNEL_WGSL) /* which has no #ifdef */
        add_number(macros, k, "ASSAY_SOFTWARE", r->device->kind == DEV_SOFTWARE);
    for (int type = 0; type < REF_TYPE_COUNT; type++)
        add_upper_case(macros, k, "TYPE_", ref_type_names[type], type);
    for (size_t i = 0; i < k->tunables->len; i++) {
        const kernel_tunable *tunable = &g_array_index(k->tunables, kernel_tunable, i);
        add_number(macros, k, tunable->name, tunable->value);
    }
    for (size_t i = 0; i < r->pass->defines.count; i++) {
        const term *define = &r->pass->defines.at[i];
        if (define->kind == TERM_TEXT)
            add_macro(macros, k, define->name, define->text);
        else if (define->kind == TERM_INTEGER)
            add_number(macros, k, define->name, r->settings->defines[i]);
        else
            add_real(macros, k, define->name, (uint32_t)r->settings->defines[i]);
    }
    return g_string_free(macros, false);
}

/* In 1.6 the size of a subgroup may vary unasked, and no kernel gains from it. The translators behind ES and WebGPU
 * are surest of the old versions. */
static uint32_t spirv_target(const dev_info *device)
{
    return MIN(device->limits.spirv_version, device->api == DEV_VULKAN ? SPIRV_1_5 : SPIRV_1_3);
}

static GBytes *code_for(const program_request *r, const unit *u, GError **error)
{
    if (r->kernel->language == KERNEL_SPIRV)
        return g_bytes_ref(g_array_index(r->kernel->files, kernel_file, r->pass->source).contents);
    if (r->kernel->language == KERNEL_GLSL)
        return glsl_compile(u->text->str, UNIT_NAME, spirv_target(r->device), error);
    return g_bytes_new_take(g_strdup(u->text->str), u->text->len);
}

static bool reflect(const program_request *r, GBytes *code, shader_interface *shader, GError **error)
{
    if (kernel_code(r->kernel) == DEV_CODE_SPIRV)
        return reflect_spirv(r, code, shader, error);
    shader->partial = true;
    return true;
}

static dev_pipeline *create(dev_device *device, const program_request *r, GBytes *code, const program *built,
                            GError **error)
{
    const pass *p = r->pass;
    const char *uniforms[DEV_MAX_PARAMS + 1] = {0};
    dev_program description = {
        .name = shader_path(r),
        .code = kernel_code(r->kernel),
        .data = g_bytes_get_data(code, NULL),
        .size = g_bytes_get_size(code),
        .entry = p->entry,
        .n_slots = MAX((int)p->slots.count, built->canary_slot + 1),
        .n_params = p->params.count,
        .uniforms = p->uniforms.count ? uniforms : NULL,
        .subgroup_size = r->device->features & DEV_SUBGROUP_SIZE_CONTROL ? r->kernel->subgroup_size : 0,
        .n_constants = p->constants.count,
    };
    memcpy(description.slots, built->slots, sizeof description.slots);
    if (description.code == DEV_CODE_OPENCL_C)
        memcpy(description.local, r->settings->local, sizeof description.local);
    for (size_t i = 0; i < p->uniforms.count; i++)
        uniforms[i] = p->uniforms.at[i].text;
    for (size_t i = 0; i < p->constants.count; i++) {
        description.constants[i].id = p->constants.at[i].id;
        description.constants[i].value = r->settings->constants[i];
    }
    return dev_pipeline_new(device, &description, error);
}

bool program_build(program *built, dev_device *device, const program_request *request, bool canary, GError **error)
{
    (void)canary;
    *built = (program){.canary_slot = -1};
    const kernel *k = request->kernel;
    const pass *p = request->pass;
    g_autofree char *macros = macros_for(request);
    g_autoptr(unit) u = k->language == KERNEL_SPIRV ? NULL : unit_new(k, p->source, macros, p->defines.line);
    g_autoptr(GBytes) code = code_for(request, u, error);
    shader_interface shader = {0};
    if (code && !(reflect(request, code, &shader, error) && shader_agrees(request, &shader, built->slots, error)))
        return false;
    built->pipeline = code ? create(device, request, code, built, error) : NULL;
    if (!built->pipeline && u)
        unit_translate(u, error);
    return built->pipeline;
}
