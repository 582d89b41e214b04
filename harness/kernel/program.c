#include "kernel/program.h"

#include <inttypes.h>
#include <string.h>

#include "kernel/expanded.h"
#include "kernel/gather.h"
#include "kernel/habits.h"
#include "kernel/language.h"
#include "kernel/members.h"
#include "kernel/preprocess.h"

static void add_unasked(GPtrArray *macros, const char *prefix, const char *word, int value)
{
    g_autofree char *upper = g_ascii_strup(word, -1);
    g_ptr_array_add(macros, g_strdup_printf("%s%s %d", prefix, upper, value));
}

static char *spell_define(const manifest_item *define, int64_t value)
{
    if (define->kind == ITEM_TEXT)
        return g_strdup_printf("%s %s", define->name, define->text);
    if (define->kind == ITEM_INTEGER)
        return g_strdup_printf("%s %" PRId64, define->name, value);
    float real;
    memcpy(&real, &(uint32_t){value}, sizeof real);
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    return g_strdup_printf("%s %sf", define->name, g_ascii_formatd(digits, sizeof digits, "%.9e", real));
}

static bool is_redefined(const pass *p, const char *name)
{
    for (size_t i = 0; i < p->defines.count; i++)
        if (g_str_equal(p->defines.at[i].name, name))
            return true;
    return false;
}

char *program_macros(const program_request *request)
{
    const kernel *k = request->kernel;
    const pass *p = request->pass;
    g_autoptr(GPtrArray) macros = g_ptr_array_new_with_free_func(g_free);
    add_unasked(macros, "ASSAY_", dev_api_names[request->device->api], 1);
    /* With no #ifdef, a source needs the name on every device. */
    if (request->device->kind == DEV_SOFTWARE || k->language->lacks_preprocessor)
        add_unasked(macros, "ASSAY_", "software", request->device->kind == DEV_SOFTWARE);
    if (request->device->embedded)
        add_unasked(macros, "ASSAY_", "embedded", 1);
    if (k->overlaps)
        add_unasked(macros, "ASSAY_", "overlap", pass_overlap_slot(p));
    for (int bit = 0; dev_habit_names[bit]; bit++)
        if (request->habits >> bit & 1)
            add_unasked(macros, HABITS_PREFIX, dev_habit_names[bit], 1);
    for (int type = 0; type < REF_TYPE_COUNT && !k->language->names_types; type++)
        add_unasked(macros, "TYPE_", ref_type_names[type], type);
    size_t n_unasked = macros->len;
    for (size_t i = 0; i < k->tunables->len; i++) {
        const kernel_tunable *tunable = &g_array_index(k->tunables, kernel_tunable, i);
        if (!is_redefined(p, tunable->name))
            g_ptr_array_add(macros, g_strdup_printf("%s %" PRId64, tunable->name, tunable->value));
    }
    for (size_t i = 0; i < p->defines.count; i++)
        g_ptr_array_add(macros, spell_define(&p->defines.at[i], request->settings->defines[i]));

    if (k->language->write_macros) {
        g_autofree char *source = expanded_text(k, p->source, NULL);
        return k->language->write_macros(macros, n_unasked, source);
    }
    GString *lines = g_string_new(NULL);
    for (guint i = 0; i < macros->len; i++)
        g_string_append_printf(lines, "#define %s\n", (char *)macros->pdata[i]);
    return g_string_free(lines, false);
}

static dev_program describe(const program_request *r)
{
    const pass *p = r->pass;
    dev_program d = {
        .name = request_path(r),
        .code = r->kernel->language->code,
        .entry = p->entry,
        .options = p->options,
        .n_slots = p->slots.count,
        .params = p->layout,
        .subgroup_size = r->device->features & DEV_SUBGROUP_SIZE_CONTROL ? r->kernel->subgroup_size : 0,
        .n_constants = p->constants.count,
    };
    memcpy(d.images, p->images, sizeof d.images);
    if (r->kernel->language->needs_local)
        memcpy(d.local, r->settings->local, sizeof d.local);
    for (size_t i = 0; i < p->constants.count; i++) {
        d.constants[i].id = p->constants.at[i].id;
        d.constants[i].value = r->settings->constants[i];
    }
    return d;
}

char *program_text(const program_request *r, GError **error)
{
    const kernel *k = r->kernel;
    g_autofree char *macros = program_macros(r);
    g_autofree char *text = expanded_text(k, r->pass->source, macros);
    return k->language->prepare ? k->language->prepare(r, text, error) : g_steal_pointer(&text);
}

/* Turns a compiler's refusal into what the user should read, and returns false. */
static bool explain(const program_request *r, bool has_code, GError **error)
{
    const kernel *k = r->kernel;
    if (!error_is(*error, ERROR_INPUT))
        return false;
    if (k->language->is_binary)
        return manifest_blame(k, r->pass->source_line, error);
    g_autofree char *macros = program_macros(r),
                    *text = has_code || !k->language->prepare ? program_text(r, NULL) : NULL;
    g_autoptr(outline) source = text ? outline_read(text, r->pass->entry) : NULL;
    GError *lack = NULL;
    if (source && k->language->check_demands &&
        !k->language->check_demands(source, (*error)->message, r->device, &lack)) {
        g_clear_error(error);
        g_propagate_error(error, lack);
        return false;
    }
    expanded_locate_error(k, r->pass, macros, error);
    return false;
}

static GBytes *make_code(const program_request *r, bool with_lines, GError **error)
{
    const kernel *k = r->kernel;
    if (k->language->is_binary)
        return g_bytes_ref(g_array_index(k->files, kernel_file, r->pass->source).contents);
    g_autofree char *text = program_text(r, error);
    bool has_own_preprocessor = !k->language->prepare;
    if (!text || (has_own_preprocessor && !k->builtin && !preprocess_check_ends(text, error)))
        return NULL;
    if (!k->language->compile)
        return g_bytes_new_take(g_strdup(text), strlen(text));
    g_autoptr(GBytes) code = k->language->compile(text, r->device, with_lines, error);
    return code && r->settings->gathered ? gather_rewrite(r, code, error) : g_steal_pointer(&code);
}

GBytes *program_code(const program_request *request, GError **error)
{
    GBytes *code = make_code(request, false, error);
    if (!code)
        explain(request, false, error);
    return code;
}

GBytes *program_code_with_lines(const program_request *request, GError **error)
{
    return make_code(request, true, error);
}

char *program_place(const program_request *request, unsigned line)
{
    g_autofree char *macros = program_macros(request);
    g_autoptr(GError) place = NULL;
    error_set(&place, ERROR_INPUT, LANGUAGE_SOURCE_NAME ":%u", line);
    expanded_locate_error(request->kernel, request->pass, macros, &place);
    return g_strdup(place->message);
}

/* NULL if `code` is. The description points to the code afterwards. */
static dev_pipeline *compile(dev_device *device, dev_program *description, GBytes *code, GError **error)
{
    if (!code)
        return NULL;
    description->data = g_bytes_get_data(code, &description->size);
    return dev_pipeline_compile(device, description, error);
}

static bool set_constants(const program_request *r, dev_program *description, GBytes *code, GError **error)
{
    description->data = g_bytes_get_data(code, &description->size);
    return !description->n_constants || r->kernel->language->set_constants(r, description, error) ||
           request_blame(r, r->pass->constants.line, error);
}

static bool reflect(const program_request *r, const char *text, dev_interface *shader, GError **error)
{
    if (!r->kernel->language->reflect || shader->lacks_entry)
        return true;
    g_autoptr(outline) source = outline_read(text, r->pass->entry);
    return r->kernel->language->reflect(r, source, shader, error);
}

/* Returns the code with a watch at the first slot, after the manifest's, that the shader does not declare. */
static GBytes *add_loop_watch(const kernel *k, dev_program *description, const dev_interface *shader, GError **error)
{
    uint32_t taken = 0, slot = description->n_slots;
    for (guint i = 0; i < shader->resources->len; i++) {
        const dev_resource *resource = &g_array_index(shader->resources, dev_resource, i);
        if (!resource->set && resource->binding < DEV_MAX_BINDINGS)
            taken |= 1U << resource->binding;
    }
    while (taken >> slot & 1)
        slot++;
    if (slot == DEV_MAX_BINDINGS)
        return fail_null(error, ERROR_UNSUPPORTED, "no binding is left with which to watch the kernel's loops");
    description->slots[slot] = DEV_SLOT_WRITE;
    description->n_slots = slot + 1;
    description->own_slots = 1;
    GBytes *code = k->language->add_loop_watch(description, shader, (int)slot);
    return code ? code
                : fail_null(error, ERROR_UNSUPPORTED, "the entry point of %s cannot be made out", description->name);
}

bool program_build(program *built, dev_device *device, const program_request *request, bool watched, GError **error)
{
    dev_program description = describe(request);
    g_autoptr(GBytes) code = program_code(request, error);
    if (!code || !set_constants(request, &description, code, error))
        return false;
    g_autoptr(dev_pipeline) pipeline = compile(device, &description, code, error);
    if (!pipeline)
        return explain(request, true, error);
    dev_interface *shader = dev_pipeline_interface(pipeline);
    if (!reflect(request, description.data, shader, error) || !shader_agrees(request, shader, description.slots, error))
        return false;
    g_autoptr(GArray) members = request->pass->members ? members_assign(request, shader, &description, error) : NULL;
    if (request->pass->members && !members)
        return false;
    for (size_t slot = 0; slot < description.n_slots; slot++) /* a dummy uniform buffer is an empty part */
        description.parts[slot].is_own |= request->pass->bindings[slot].kind == BIND_DUMMY;
    g_autoptr(GBytes) watched_code = NULL;
    if (watched) {
        watched_code = add_loop_watch(request->kernel, &description, shader, error);
        dev_pipeline_free(pipeline);
        pipeline = compile(device, &description, watched_code, error);
    }
    if (!pipeline || !dev_pipeline_finish(pipeline, &description, error))
        return explain(request, true, error);
    *built = (program){.pipeline = g_steal_pointer(&pipeline),
                       .members = g_steal_pointer(&members),
                       .watch_slot = watched ? (int)description.n_slots - 1 : -1};
    memcpy(built->slots, description.slots, sizeof built->slots);
    return true;
}
