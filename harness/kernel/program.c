#include "kernel/program.h"

#include <inttypes.h>
#include <string.h>

#include "kernel/canary.h"
#include "kernel/glsl.h"
#include "kernel/scan.h"
#include "kernel/unit.h"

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

/* In WGSL a macro is a constant, and so one that the manifest did not ask for gives way to the source's own. */
static void add_standing(GString *macros, const unit *wgsl, const kernel *k, const char *prefix, const char *word,
                         int64_t value)
{
    g_autofree char *upper = g_ascii_strup(word, -1);
    g_autofree char *name = g_strconcat(prefix, upper, NULL);
    g_autofree char *declaration = g_strconcat("\\b(const|override|fn|var)\\s+", name, "\\b", NULL);
    if (!wgsl || (scan_mentions(wgsl->text->str, name) && !scan_matches(wgsl->text->str, declaration)))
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

char *program_macros(const program_request *r)
{
    const kernel *k = r->kernel;
    GString *macros = g_string_new(NULL);
    g_autoptr(unit) wgsl = k->language == KERNEL_WGSL ? unit_new(k, r->pass->source, NULL, 0) : NULL;
    add_standing(macros, wgsl, k, "ASSAY_", dev_api_names[r->device->api], 1);
    if (r->device->kind == DEV_SOFTWARE || wgsl) /* which has no #ifdef */
        add_standing(macros, wgsl, k, "ASSAY_", "software", r->device->kind == DEV_SOFTWARE);
    for (int type = 0; type < REF_TYPE_COUNT; type++)
        add_standing(macros, wgsl, k, "TYPE_", ref_type_names[type], type);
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
uint32_t program_spirv_target(const dev_info *device)
{
    return MIN(device->limits.spirv_version, device->api == DEV_VULKAN ? SPIRV_1_5 : SPIRV_1_3);
}

/* One program on its way from a source to the device. */
typedef struct {
    const program_request *request;
    unit *unit;   /* NULL for SPIR-V */
    GBytes *code; /* what `description` points to */
    spirv_module *module;
    shader_interface shader;
    dev_program description;
} build;

static void build_clear(build *b)
{
    unit_free(b->unit);
    g_bytes_unref(b->code);
    spirv_free(b->module);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(build, build_clear)

static void describe(build *b)
{
    const program_request *r = b->request;
    const pass *p = r->pass;
    dev_program *d = &b->description;
    *d = (dev_program){
        .name = shader_path(r),
        .code = kernel_code(r->kernel),
        .entry = p->entry,
        .n_slots = p->slots.count,
        .params = p->layout,
        .subgroup_size = r->device->features & DEV_SUBGROUP_SIZE_CONTROL ? r->kernel->subgroup_size : 0,
        .n_constants = p->constants.count,
    };
    if (d->code == DEV_CODE_OPENCL_C)
        memcpy(d->local, r->settings->local, sizeof d->local);
    for (size_t i = 0; i < p->constants.count; i++) {
        d->constants[i].id = p->constants.at[i].id;
        d->constants[i].value = r->settings->constants[i];
    }
}

/* Takes the reference. */
static bool set_code(build *b, GBytes *code)
{
    if (!code)
        return false;
    g_bytes_unref(b->code);
    b->code = code;
    b->description.data = g_bytes_get_data(code, &b->description.size);
    return true;
}

/* A source that fails for want of an extension that it asks for is not at fault. */
static bool has_its_extensions(const build *b, GError **error)
{
    const char *text = b->unit->text->str;
    uint32_t features = 0;
    if (b->request->kernel->language == KERNEL_GLSL) {
        features |= scan_matches(text, "#\\s*extension\\s+GL_EXT_integer_dot_product") ? DEV_INTEGER_DOT : 0;
        features |= scan_matches(text, "#\\s*extension\\s+GL_KHR_cooperative_matrix") ? DEV_COOPERATIVE_MATRIX : 0;
        return fit_compiler(features, error);
    }
    g_autoptr(scan) s = scan_new(text, b->request->kernel->language, b->request->pass->entry);
    features |= scan_matches(s->always, "cl_khr_fp16") ? DEV_F16 : 0;
    features |= scan_matches(s->always, "cl_khr_fp64") ? DEV_F64 : 0;
    features |= scan_matches(s->always, "cl_khr_subgroups|GL_KHR_shader_subgroup") ||
                        scan_matches(s->reached->str, "\\b(sub_group_\\w+|get_sub_group_\\w+)\\s*\\(")
                    ? DEV_SUBGROUPS
                    : 0;
    return fit_features(features, b->request->device, error);
}

/* Turns a compiler's refusal into what the user should read. */
static bool explain(const build *b, GError **error)
{
    if (!b->unit || !error_is(*error, ERROR_INPUT))
        return false;
    g_autoptr(GError) lack = NULL;
    if (!has_its_extensions(b, &lack)) {
        g_clear_error(error);
        g_propagate_error(error, g_steal_pointer(&lack));
    } else {
        unit_translate(b->unit, b->description.name, error);
    }
    return false;
}

static bool produce(build *b, GError **error)
{
    const program_request *r = b->request;
    const kernel *k = r->kernel;
    if (k->language == KERNEL_SPIRV)
        return set_code(b, g_bytes_ref(g_array_index(k->files, kernel_file, r->pass->source).contents));
    g_autofree char *macros = program_macros(r);
    b->unit = unit_new(k, r->pass->source, macros, r->pass->defines.line);
    const GString *text = b->unit->text;
    if (k->language != KERNEL_GLSL)
        return set_code(b, g_bytes_new_take(g_strdup(text->str), text->len));
    return set_code(b, glsl_compile(text->str, UNIT_NAME, program_spirv_target(r->device), error)) || explain(b, error);
}

static bool reflect(build *b, GError **error)
{
    static bool (*const readers[])(const program_request *, const char *, shader_interface *, GError **) = {
        [DEV_CODE_GLSL_ES] = reflect_glsl_es, [DEV_CODE_OPENCL_C] = reflect_opencl, [DEV_CODE_WGSL] = reflect_wgsl};
    const program_request *r = b->request;
    bool glsl = r->kernel->language == KERNEL_GLSL || r->kernel->language == KERNEL_GLSL_ES;
    if (glsl && !g_str_equal(r->pass->entry, "main"))
        return shader_lacks_entry(r, (const char *const[]){"main", NULL}, error);
    if (b->description.code != DEV_CODE_SPIRV)
        return readers[b->description.code](r, b->description.data, &b->shader, error);

    b->module = spirv_read(&b->description, error);
    if (b->module)
        return reflect_spirv(r, b->module, &b->shader, error);
    g_prefix_error(error, "%s: ", shader_path(r));
    return manifest_blame(r->kernel,
                          strstr((*error)->message, "entry point") ? r->pass->entry_line : r->pass->source_line, error);
}

static bool add_canary(build *b, int *slot, GError **error)
{
    dev_program *d = &b->description;
    for (*slot = (int)d->n_slots; *slot < DEV_MAX_BINDINGS && b->shader.bindings[*slot].kind;)
        ++*slot;
    if (*slot == DEV_MAX_BINDINGS)
        return fail(error, ERROR_UNSUPPORTED, "no binding is left with which to watch the kernel's loops");
    d->slots[*slot] = DEV_SLOT_WRITE;
    d->n_slots = *slot + 1;
    if (d->code == DEV_CODE_OPENCL_C)
        d->entry = CANARY_OPENCL_ENTRY;
    return set_code(b, b->module ? canary_in_spirv(b->module, *slot)
                                 : canary_in_text(b->request, d->data, &b->shader, *slot, error));
}

bool program_build(program *built, dev_device *device, const program_request *request, bool canary, GError **error)
{
    *built = (program){.canary_slot = -1};
    g_auto(build) b = {request};
    describe(&b);
    if (!produce(&b, error) || !reflect(&b, error) || !shader_agrees(request, &b.shader, b.description.slots, error) ||
        (canary && !add_canary(&b, &built->canary_slot, error)))
        return false;
    memcpy(built->slots, b.description.slots, sizeof built->slots);
    built->pipeline = dev_pipeline_new(device, &b.description, error);
    return built->pipeline || explain(&b, error);
}
