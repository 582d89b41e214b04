#include "kernel/program.h"

#include <inttypes.h>
#include <string.h>

#include "kernel/agree.h"
#include "kernel/expanded.h"
#include "kernel/language.h"

static void add_number(GArray *macros, const char *name, int64_t value, bool unasked)
{
    g_autofree char *digits = g_strdup_printf("%" PRId64, value);
    language_macro macro = {.name = name, .value = g_intern_string(digits), .unasked = unasked};
    g_array_append_val(macros, macro);
}

static void add_unasked(GArray *macros, const char *prefix, const char *word, int64_t value)
{
    g_autofree char *upper = g_ascii_strup(word, -1);
    g_autofree char *name = g_strconcat(prefix, upper, NULL);
    add_number(macros, g_intern_string(name), value, true);
}

static const char *float_literal(uint32_t bits)
{
    float value;
    memcpy(&value, &bits, sizeof value);
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    g_autofree char *text = g_strconcat(g_ascii_formatd(digits, sizeof digits, "%.9e", value), "f", NULL);
    return g_intern_string(text);
}

static GArray *list_macros(const program_request *r)
{
    const kernel *k = r->kernel;
    GArray *macros = g_array_new(false, false, sizeof(language_macro));
    add_unasked(macros, "ASSAY_", dev_api_names[r->device->api], 1);
    /* With no #ifdef, a source needs the name on every device. */
    if (r->device->kind == DEV_SOFTWARE || k->language->lacks_preprocessor)
        add_unasked(macros, "ASSAY_", "software", r->device->kind == DEV_SOFTWARE);
    for (int type = 0; type < REF_TYPE_COUNT; type++)
        add_unasked(macros, "TYPE_", ref_type_names[type], type);
    for (size_t i = 0; i < k->tunables->len; i++) {
        const kernel_tunable *tunable = &g_array_index(k->tunables, kernel_tunable, i);
        add_number(macros, tunable->name, tunable->value, false);
    }
    for (size_t i = 0; i < r->pass->defines.count; i++) {
        const manifest_item *define = &r->pass->defines.at[i];
        int64_t value = r->settings->defines[i];
        if (define->kind == ITEM_INTEGER) {
            add_number(macros, define->name, value, false);
        } else {
            const char *text = define->kind == ITEM_TEXT ? define->text : float_literal((uint32_t)value);
            g_array_append_val(macros, ((language_macro){.name = define->name, .value = text}));
        }
    }
    return macros;
}

char *program_macros(const program_request *request)
{
    const kernel_language *language = request->kernel->language;
    g_autoptr(GArray) macros = list_macros(request);
    GString *lines = g_string_new(NULL);
    if (language->write_macros) {
        g_autoptr(expanded_source) source = expanded_new(request->kernel, request->pass->source, NULL, 0);
        language->write_macros(lines, macros, source->text->str);
        return g_string_free(lines, false);
    }
    for (guint i = 0; i < macros->len; i++) {
        const language_macro *macro = &g_array_index(macros, language_macro, i);
        g_string_append_printf(lines, "#define %s %s\n", macro->name, macro->value);
    }
    return g_string_free(lines, false);
}

/* One program on its way from a source to the device. */
typedef struct {
    const program_request *request;
    const kernel_language *language;
    expanded_source *source; /* NULL for a binary */
    GBytes *code;            /* what `description` points to */
    dev_program description;
    dev_pipeline *pipeline;
} build;

static void build_clear(build *b)
{
    expanded_free(b->source);
    g_bytes_unref(b->code);
    dev_pipeline_free(b->pipeline);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(build, build_clear)

static dev_program describe(const program_request *r)
{
    const pass *p = r->pass;
    dev_program d = {
        .name = request_path(r),
        .code = r->kernel->language->code,
        .entry = p->entry,
        .n_slots = p->slots.count,
        .params = p->layout,
        .subgroup_size = r->device->features & DEV_SUBGROUP_SIZE_CONTROL ? r->kernel->subgroup_size : 0,
        .n_constants = p->constants.count,
    };
    if (r->kernel->language->needs_local)
        memcpy(d.local, r->settings->local, sizeof d.local);
    for (size_t i = 0; i < p->constants.count; i++) {
        d.constants[i].id = p->constants.at[i].id;
        d.constants[i].value = r->settings->constants[i];
    }
    return d;
}

/* Turns a compiler's refusal into what the user should read, and returns false. */
static bool explain(const build *b, GError **error)
{
    const program_request *r = b->request;
    if (!error_is(*error, ERROR_INPUT))
        return false;
    if (!b->source)
        return manifest_blame(r->kernel, r->pass->source_line, error);
    g_autoptr(outline) source = outline_read(b->source->text->str, r->pass->entry);
    GError *lack = NULL;
    if (b->language->check_demands && !b->language->check_demands(source, r->device, &lack)) {
        g_clear_error(error);
        g_propagate_error(error, lack);
        return false;
    }
    expanded_locate_error(b->source, b->description.name, error);
    return false;
}

static GBytes *make_code(build *b, GError **error)
{
    const program_request *r = b->request;
    if (b->language->is_binary)
        return g_bytes_ref(g_array_index(r->kernel->files, kernel_file, r->pass->source).contents);
    g_autofree char *macros = program_macros(r);
    b->source = expanded_new(r->kernel, r->pass->source, macros, r->pass->defines.line);
    const GString *text = b->source->text;
    if (b->language->compile)
        return b->language->compile(text->str, r->device, error);
    return g_bytes_new_take(g_strdup(text->str), text->len);
}

/* Takes the reference to the code. */
static bool compile(build *b, dev_device *device, GBytes *code, GError **error)
{
    g_bytes_unref(b->code);
    b->code = code;
    b->description.data = g_bytes_get_data(code, &b->description.size);
    dev_pipeline_free(b->pipeline);
    b->pipeline = dev_pipeline_compile(device, &b->description, error);
    return b->pipeline != NULL;
}

static bool reflect(const build *b, dev_interface *shader, GError **error)
{
    if (!b->language->reflect || shader->lacks_entry)
        return true;
    g_autoptr(outline) source = outline_read(b->source->text->str, b->request->pass->entry);
    return b->language->reflect(b->request, source, shader, error);
}

/* The first after the manifest's that the shader does not declare. */
static int free_slot(const dev_program *description, const dev_interface *shader)
{
    uint32_t taken = 0, slot = description->n_slots;
    for (guint i = 0; i < shader->resources->len; i++) {
        const dev_resource *resource = &g_array_index(shader->resources, dev_resource, i);
        if (!resource->set && resource->binding < DEV_MAX_BINDINGS)
            taken |= 1U << resource->binding;
    }
    while (taken >> slot & 1)
        slot++;
    return (int)slot;
}

static bool add_loop_watch(build *b, dev_device *device, int slot, GError **error)
{
    if (slot == DEV_MAX_BINDINGS)
        return fail(error, ERROR_UNSUPPORTED, "no binding is left with which to watch the kernel's loops");
    b->description.slots[slot] = DEV_SLOT_WRITE;
    b->description.n_slots = slot + 1;
    GBytes *code = b->language->add_loop_watch(&b->description, dev_pipeline_interface(b->pipeline), slot);
    if (!code)
        return fail(error, ERROR_UNSUPPORTED, "the entry point of %s cannot be made out", b->description.name);
    return compile(b, device, code, error);
}

bool program_build(program *built, dev_device *device, const program_request *request, bool watched, GError **error)
{
    g_auto(build) b = {.request = request, .language = request->kernel->language, .description = describe(request)};
    GBytes *code = make_code(&b, error);
    if (!code || !compile(&b, device, code, error))
        return explain(&b, error);
    dev_interface *shader = dev_pipeline_interface(b.pipeline);
    if (!reflect(&b, shader, error) || !shader_agrees(request, shader, b.description.slots, error))
        return false;
    built->watch_slot = watched ? free_slot(&b.description, shader) : -1;
    if (watched && !add_loop_watch(&b, device, built->watch_slot, error))
        return explain(&b, error);
    if (!dev_pipeline_finish(b.pipeline, &b.description, error))
        return explain(&b, error);
    memcpy(built->slots, b.description.slots, sizeof built->slots);
    built->pipeline = g_steal_pointer(&b.pipeline);
    return true;
}
