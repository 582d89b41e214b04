/* Reads the keys that describe one dispatch. */
#include <string.h>

#include "base/text.h"
#include "kernel/recipe.h"

const char *const pass_keys[] = {"source",  "entry",     "bindings", "params", "groups", "local",
                                 "defines", "constants", "uniforms", "when",   NULL};

typedef struct {
    kernel *kernel;
    pass *pass;
    const ini_section *section, *head;
} reader;

typedef bool item_reader(const reader *r, term *t, GError **error);

static const ini_entry *find(const reader *r, const char *key)
{
    const ini_entry *own = ini_find(r->section, key);
    return own ? own : ini_find(r->head, key);
}

/* Cuts "left = right" in two: returns the left side and leaves the right in `t`. NULL if there is no =. */
static char *take_left(const reader *r, term *t)
{
    const char *equals = strchr(t->text, '=');
    if (!equals)
        return NULL;
    char *left = recipe_keep(r->kernel->recipe, g_strstrip(g_strndup(t->text, equals - t->text)));
    t->text = equals + 1 + strspn(equals + 1, " \t");
    return left;
}

static bool read_integer(const reader *r, term *t, GError **error)
{
    return term_check(r->kernel, t, false, error);
}

static bool read_word(const reader *r, term *t, GError **error)
{
    return term_check(r->kernel, t, true, error);
}

static bool read_uniform(const reader *r, term *t, GError **error)
{
    (void)r;
    t->kind = TERM_TEXT;
    return is_identifier(t->text) || fail(error, ERROR_INPUT, "'%s' is not the name of a uniform", t->text);
}

static bool read_constant(const reader *r, term *t, GError **error)
{
    const char *left = take_left(r, t);
    int64_t id = 0;
    if (!left)
        return fail(error, ERROR_INPUT, "a constant is written ID=expression, not '%s'", t->text);
    if (!text_integer("a constant's ID", left, 0, UINT32_MAX, &id, error))
        return false;
    t->id = (uint32_t)id;
    for (const term *earlier = r->pass->constants.at; earlier < t; earlier++)
        if (earlier->id == t->id)
            return fail(error, ERROR_INPUT, "constant %u is set twice", t->id);
    return read_word(r, t, error);
}

static bool read_define(const reader *r, term *t, GError **error)
{
    t->name = take_left(r, t);
    if (!t->name) {
        t->name = t->text;
        t->text = "1";
    }
    if (!is_identifier(t->name))
        return fail(error, ERROR_INPUT, "'%s' is not the name of a macro", t->name);
    if (kernel_find_tunable(r->kernel, t->name))
        return fail(error, ERROR_INPUT, "%s is in [tune], and so is a macro already", t->name);
    /* A number stays as it was written, so that 4u keeps its type. */
    bool number = !t->text[strspn(t->text, "0123456789abcdefABCDEFxXuU")] && g_ascii_isdigit(*t->text);
    t->kind = TERM_TEXT;
    return number || !term_is_expression(r->kernel, t->text) || read_word(r, t, error);
}

static bool find_buffer(const kernel *k, const char *name, binding *found, GError **error)
{
    const term_list *scratch = &k->recipe->scratch;
    int n_operands = (int)op_count_operands(k->contract.op), n_buffers = n_operands + (int)scratch->count;
    const char *known[OP_MAX_OPERANDS + MAX_SCRATCH + 2] = {0};
    for (int i = 0; i < n_buffers; i++)
        known[i] = i < n_operands ? k->contract.op->operands[i].name : scratch->at[i - n_operands].name;
    known[n_buffers] = "params";
    int index = text_choose("operand", name, known, error);
    *found = index < n_operands  ? (binding){BIND_OPERAND, index}
             : index < n_buffers ? (binding){BIND_SCRATCH, index - n_operands}
                                 : (binding){BIND_PARAMS};
    return index >= 0;
}

static bool bind_in_place(kernel *k, binding first, binding *second, GError **error)
{
    if (first.kind != BIND_OPERAND || second->kind != BIND_OPERAND)
        return fail(error, ERROR_INPUT, "only an input and an output can share a buffer, as in x=y");
    bool reversed = k->contract.op->operands[first.index].role != OP_IN;
    int input = reversed ? second->index : first.index, output = reversed ? first.index : second->index;
    second->index = output;
    k->recipe->bound |= 1U << input;
    return k->contract.in_place[output] == input + 1 || op_contract_share(&k->contract, input, output, error);
}

static bool read_binding(const reader *r, term *t, GError **error)
{
    binding *slot = &r->pass->bindings[t - r->pass->slots.at], first;
    t->kind = TERM_TEXT;
    if (g_str_equal(t->text, "-"))
        return true;
    bool had_params = pass_params_slot(r->pass) >= 0;
    const char *left = take_left(r, t);
    if (!find_buffer(r->kernel, t->text, slot, error))
        return false;
    if (left && !(find_buffer(r->kernel, left, &first, error) && bind_in_place(r->kernel, first, slot, error)))
        return false;
    if (slot->kind == BIND_OPERAND)
        r->kernel->recipe->bound |= 1U << slot->index;
    return slot->kind != BIND_PARAMS || !had_params || fail(error, ERROR_INPUT, "params is bound twice");
}

static bool read_list(const reader *r, const char *key, size_t most, item_reader *read_item, term_list *list,
                      GError **error)
{
    const ini_entry *entry = find(r, key);
    g_auto(GStrv) items = ini_list(entry ? entry->value : "");
    size_t count = g_strv_length(items);
    *list =
        (term_list){recipe_keep(r->kernel->recipe, g_new0(term, count + 1)), 0, entry ? entry->line : r->section->line};
    if (count > most)
        return fail_at(r->kernel, list->line, error, "%s has %zu items, and may have %zu", key, count, most);
    while (list->count < count) {
        term *t = &list->at[list->count];
        *t = (term){.text = recipe_keep(r->kernel->recipe, g_strdup(items[list->count++])), .line = list->line};
        if (!*t->text)
            return fail_at(r->kernel, list->line, error, "item %zu of %s is empty", list->count, key);
        if (!read_item(r, t, error))
            return manifest_blame(r->kernel, list->line, error);
    }
    return true;
}

static bool read_source(const reader *r, GError **error)
{
    kernel *k = r->kernel;
    const ini_entry *source = find(r, "source"), *entry = find(r, "entry");
    int index = source_add(k, 0, source->value, error);
    kernel_language language = KERNEL_GLSL;
    if (index < 0 || !source_language(k, index, &language, error))
        return manifest_blame(k, source->line, error);
    if (r->pass > k->recipe->passes && language != k->language)
        return fail_at(k, source->line, error, "%s is in another language than the first pass", source->value);
    k->language = language;
    r->pass->source = index;
    r->pass->source_line = source->line;
    r->pass->entry = entry ? entry->value : "main";
    r->pass->entry_line = entry ? entry->line : source->line;
    return is_identifier(r->pass->entry) ||
           fail_at(k, r->pass->entry_line, error, "'%s' is not the name of a function", r->pass->entry);
}

/* The keys that only some languages have. */
static bool check_language(const kernel *k, const pass *p, GError **error)
{
    bool spirv = k->language == KERNEL_GLSL || k->language == KERNEL_SPIRV;
    if (p->constants.count && !spirv)
        return fail_at(k, p->constants.line, error, "only SPIR-V and Vulkan's GLSL have constants: use defines");
    if (p->defines.count && k->language == KERNEL_SPIRV)
        return fail_at(k, p->defines.line, error, "SPIR-V has no macros: use constants");
    if (!p->local.count && k->language == KERNEL_OPENCL_C)
        return fail_at(k, p->local.line, error, "an OpenCL kernel needs 'local', the size of its workgroup");
    if (p->uniforms.count && k->language != KERNEL_GLSL_ES)
        return fail_at(k, p->uniforms.line, error, "only GLSL ES has uniforms outside a block, as in #version 310 es");
    return true;
}

static bool check_params(const kernel *k, const pass *p, GError **error)
{
    bool bound = pass_params_slot(p) >= 0;
    if (bound && !p->params.count)
        return fail_at(k, p->slots.line, error, "params is bound, but no 'params' line gives its words");
    if (bound && p->uniforms.count)
        return fail_at(k, p->uniforms.line, error, "the params cannot be both uniforms and a bound buffer");
    if (p->uniforms.count && p->uniforms.count != p->params.count)
        return fail_at(k, p->uniforms.line, error, "there are %zu uniforms for %zu params", p->uniforms.count,
                       p->params.count);
    if (p->params.count && !bound && k->language == KERNEL_WGSL)
        return fail_at(k, p->slots.line, error, "WGSL has no push constants: add params to the bindings");
    if (p->params.count && !bound && !p->uniforms.count && k->language == KERNEL_GLSL_ES)
        return fail_at(k, p->params.line, error,
                       "GLSL ES has no push constants: name the params in 'uniforms', or add params to the bindings");
    return true;
}

static bool lay_out_params(pass *p, GError **error)
{
    for (size_t i = 0; i < p->params.count; i++) {
        const char *uniform = p->uniforms.count ? p->uniforms.at[i].text : NULL;
        dev_param_type type = p->params.at[i].kind == TERM_INTEGER ? DEV_PARAM_U32 : DEV_PARAM_F32;
        if (!dev_params_add(&p->layout, uniform, type, 1, error))
            return false;
    }
    return true;
}

bool pass_read(kernel *k, const ini_section *section, const ini_section *head, GError **error)
{
    if (k->recipe->n_passes == MAX_PASSES)
        return fail_at(k, section->line, error, "a kernel may have %d passes", MAX_PASSES);
    pass *p = &k->recipe->passes[k->recipe->n_passes++];
    const reader r = {k, p, section, head};
    for (const char *const *key = (const char *const[]){"source", "bindings", "groups", NULL}; *key; key++) {
        const ini_entry *entry = find(&r, *key);
        if (!entry || !*entry->value)
            return fail_at(k, entry ? entry->line : section->line, error, "[%s] needs '%s'", section->name, *key);
    }
    return read_source(&r, error) && read_list(&r, "bindings", DEV_MAX_BINDINGS, read_binding, &p->slots, error) &&
           read_list(&r, "params", DEV_MAX_PARAMS, read_word, &p->params, error) &&
           read_list(&r, "groups", 3, read_integer, &p->groups, error) &&
           read_list(&r, "local", 3, read_integer, &p->local, error) &&
           read_list(&r, "defines", MAX_DEFINES, read_define, &p->defines, error) &&
           read_list(&r, "constants", DEV_MAX_CONSTANTS, read_constant, &p->constants, error) &&
           read_list(&r, "uniforms", DEV_MAX_PARAMS, read_uniform, &p->uniforms, error) &&
           read_list(&r, "when", 1, read_integer, &p->when, error) && check_language(k, p, error) &&
           check_params(k, p, error) && lay_out_params(p, error);
}

int pass_params_slot(const pass *p)
{
    for (size_t slot = 0; slot < p->slots.count; slot++)
        if (p->bindings[slot].kind == BIND_PARAMS)
            return (int)slot;
    return -1;
}
