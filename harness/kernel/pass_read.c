/* Reads the keys that describe one dispatch. */
#include "kernel/manifest_read.h"

#include <string.h>

#include "base/text.h"
#include "kernel/expression.h"
#include "kernel/language.h"
#include "kernel/source.h"

const char *const pass_keys[] = {"source", "entry",    "bindings",  "params",   "groups",
                                 "local",  "defines",  "constants", "uniforms", "when",
                                 "args",   "prepares", "options",   "shared",   NULL};

typedef struct {
    kernel *kernel;
    pass *pass;
    const ini_section *section, *head;
} reader;

static const ini_entry *find(const reader *r, const char *key)
{
    const ini_entry *own = ini_find(r->section, key);
    return own ? own : ini_find(r->head, key);
}

/* Cuts "left = right" in two: returns the left side and leaves the right in `item`. NULL if there is no =. */
static char *take_left(const reader *r, manifest_item *item)
{
    const char *equals = strchr(item->text, '=');
    if (!equals)
        return NULL;
    char *left = manifest_keep(r->kernel->manifest, g_strstrip(g_strndup(item->text, equals - item->text)));
    item->text = equals + 1 + strspn(equals + 1, " \t");
    return left;
}

static bool read_uniform(const reader *r G_GNUC_UNUSED, manifest_item *item, GError **error)
{
    item->kind = ITEM_TEXT;
    return token_is_identifier(item->text) || fail(error, ERROR_INPUT, "'%s' is not the name of a uniform", item->text);
}

static bool read_constant(const reader *r, manifest_item *item, GError **error)
{
    const char *left = take_left(r, item);
    int64_t id = 0;
    if (!left)
        return fail(error, ERROR_INPUT, "a constant is written ID=expression or NAME=expression, not '%s'", item->text);
    if (token_is_identifier(left))
        item->name = left;
    else if (!text_integer("a constant's ID", left, 0, UINT32_MAX, &id, error))
        return false;
    item->id = (uint32_t)id;
    for (const manifest_item *earlier = r->pass->constants.at; earlier < item; earlier++)
        if (earlier->id == item->id && g_strcmp0(earlier->name, item->name) == 0)
            return fail(error, ERROR_INPUT, "constant %s is set twice", left);
    if (g_str_equal(item->text, "true") || g_str_equal(item->text, "false"))
        item->text = *item->text == 't' ? "1" : "0";
    return expression_check(r->kernel, item, true, error);
}

static bool read_define(const reader *r, manifest_item *item, GError **error)
{
    item->name = take_left(r, item);
    if (!item->name) {
        item->name = item->text;
        item->text = "1";
    }
    if (!token_is_identifier(item->name))
        return fail(error, ERROR_INPUT, "'%s' is not the name of a macro", item->name);
    if (manifest_find_tunable(r->kernel, item->name)) {
        if (!expression_names(item->text, item->name))
            return fail(error, ERROR_INPUT, "%s is in [tune], and so is a macro already", item->name);
        return expression_check(r->kernel, item, false, error);
    }
    /* A number stays as it was written, so that 4u keeps its type. */
    bool number = !item->text[strspn(item->text, "0123456789abcdefABCDEFxXuU")] && g_ascii_isdigit(*item->text);
    bool type = r->kernel->language->names_types && text_choose("type", item->text, ref_type_names, NULL) >= 0;
    if (!number && !type &&
        (expression_is_valid(r->kernel, item->text) || expression_is_for_host(r->kernel, item->text)))
        return expression_check(r->kernel, item, true, error);
    item->kind = ITEM_TEXT;
    return true;
}

static bool find_buffer(const kernel *k, const char *name, binding *found, GError **error)
{
    const manifest_list *scratch = &k->manifest->scratch;
    int n_operands = (int)op_count_operands(k->contract.op), n_buffers = n_operands + (int)scratch->count;
    const char *known[OP_MAX_OPERANDS + MAX_SCRATCH + 2] = {0};
    for (int i = 0; i < n_buffers; i++)
        known[i] = i < n_operands ? k->contract.op->operands[i].name : scratch->at[i - n_operands].name;
    known[n_buffers] = "params";
    int index = text_choose("operand", name, known, error);
    if (index < n_operands)
        *found = (binding){.kind = BIND_OPERAND, .index = index};
    else if (index < n_buffers)
        *found = (binding){.kind = BIND_SCRATCH, .index = index - n_operands};
    else
        *found = (binding){.kind = BIND_PARAMS};
    return index >= 0;
}

static bool bind_in_place(kernel *k, binding first, binding *second, GError **error)
{
    if (first.kind != BIND_OPERAND || second->kind != BIND_OPERAND)
        return fail(error, ERROR_INPUT, "only an input and an output can share a buffer, as in x=y");
    bool reversed = k->contract.op->operands[first.index].role != OP_IN;
    int input = reversed ? second->index : first.index, output = reversed ? first.index : second->index;
    second->index = output;
    k->manifest->bound |= 1U << input;
    if (k->contract.in_place[output] == input + 1) /* by an earlier pass */
        return true;
    return op_contract_share(&k->contract, input, output, error);
}

static bool read_zeros(kernel *k, const manifest_item *item, binding *slot, GError **error)
{
    manifest_item *size = manifest_keep(k->manifest, g_new(manifest_item, 1));
    *size = (manifest_item){.text = item->text + strlen("zeros"), .line = item->line};
    *slot = (binding){.kind = BIND_DUMMY, .zeros = size};
    return expression_check(k, size, false, error);
}

static bool read_binding(const reader *r, manifest_item *item, GError **error)
{
    binding *slot = &r->pass->bindings[item - r->pass->slots.at], first;
    item->kind = ITEM_TEXT;
    if (g_str_has_prefix(item->text, "zeros("))
        return read_zeros(r->kernel, item, slot, error);
    if (g_str_equal(item->text, "-")) {
        slot->kind = BIND_DUMMY;
        return true;
    }
    if (g_str_equal(item->text, "overlap") && !find_buffer(r->kernel, item->text, &first, NULL)) {
        bool had_overlap = pass_overlap_slot(r->pass) >= 0;
        *slot = (binding){.kind = BIND_DUMMY, .is_overlap = true};
        return !had_overlap || fail(error, ERROR_INPUT, "overlap is bound twice");
    }
    bool had_params = pass_params_slot(r->pass) >= 0 && !r->pass->members;
    const char *left = take_left(r, item);
    if (!find_buffer(r->kernel, item->text, slot, error))
        return false;
    if (left && (!find_buffer(r->kernel, left, &first, error) || !bind_in_place(r->kernel, first, slot, error)))
        return false;
    if (slot->kind == BIND_OPERAND)
        r->kernel->manifest->bound |= 1U << slot->index;
    return slot->kind != BIND_PARAMS || !had_params ||
           fail(error, ERROR_INPUT, "params is bound twice, which needs a [params] section");
}

bool pass_read_binding(kernel *k, pass *p, manifest_item *item, GError **error)
{
    return read_binding(&(reader){.kernel = k, .pass = p}, item, error);
}

typedef struct {
    const char *key;
    size_t most;
    bool (*read)(const reader *r, manifest_item *item, GError **error); /* without it, each item is an expression */
    bool reals;                                                         /* or else a float */
    manifest_list *list;
} list_key;

static bool read_list(const reader *r, const list_key *key, GError **error)
{
    kernel *k = r->kernel;
    const ini_entry *entry = find(r, key->key);
    if (key->list->at) /* from `args`, or set aside for [params] */
        return true;
    g_auto(GStrv) texts = ini_list(entry ? entry->value : "");
    size_t count = g_strv_length(texts);
    int line = entry ? entry->line : r->section->line;
    if (count > key->most)
        return fail_at(k, line, error, "%s has %zu items, and may have %zu", key->key, count, key->most);
    manifest_item *items = manifest_keep(k->manifest, g_new0(manifest_item, count + 1));
    *key->list = (manifest_list){.at = items, .count = count, .line = line};
    for (size_t i = 0; i < count; i++) {
        if (!*texts[i])
            return fail_at(k, line, error, "item %zu of %s is empty", i + 1, key->key);
        items[i] = (manifest_item){.text = manifest_keep(k->manifest, g_strdup(texts[i])), .line = line};
        bool valid = key->read ? key->read(r, &items[i], error) : expression_check(k, &items[i], key->reals, error);
        if (!valid)
            return manifest_blame(k, line, error);
    }
    return true;
}

static bool read_source(const reader *r, GError **error)
{
    kernel *k = r->kernel;
    const ini_entry *source = find(r, "source"), *entry = find(r, "entry");
    if (!source_add(k, 0, source->value, error))
        return manifest_blame(k, source->line, error);
    r->pass->source = source_find(k, 0, source->value);
    const kernel_language *language = source_language(k, r->pass->source, error);
    if (!language)
        return manifest_blame(k, source->line, error);
    if (r->pass > k->manifest->passes && language != k->language)
        return fail_at(k, source->line, error, "%s is in another language than the first pass", source->value);
    k->language = language;
    r->pass->source_line = source->line;
    r->pass->entry = entry ? entry->value : "main";
    r->pass->entry_line = entry ? entry->line : source->line;
    bool is_expression =
        language->takes_any_entry && g_regex_match_simple("^[\\w:]+\\s*(<[^;{}#\"\\n]*>)?$", r->pass->entry, 0, 0);
    return is_expression || token_is_identifier(r->pass->entry) ||
           fail_at(k, r->pass->entry_line, error, "'%s' is not the name of a function", r->pass->entry);
}

/* Macros and folders stay out, since assay itself must know them. So does what the bounds must know. */
static bool check_options(const kernel *k, const char *options, GError **error)
{
    bool is_cuda = k->language->code == DEV_CODE_CUDA;
    if (!is_cuda && k->language->code != DEV_CODE_OPENCL_C)
        return fail(error, ERROR_INPUT, "only OpenCL C and CUDA C++ have options");
    if (!g_regex_match_simple("^(\\s*-(?![DUI]|-?(pre-)?include|-(un)?define-macro)\\S++)+\\s*$", options, 0, 0))
        return fail(error, ERROR_INPUT, "options are such as %s. For -D use defines, and for -I include_dirs",
                    is_cuda ? "-std=c++20" : "-cl-std=CL3.0");
    bool loosens = is_cuda && g_regex_match_simple("use_fast_math|prec-(div|sqrt)=false", options, 0, 0);
    return !loosens || fail(error, ERROR_INPUT, "say fast_math = true instead, so that the bounds allow for it");
}

static bool read_options(const reader *r, GError **error)
{
    kernel *k = r->kernel;
    const ini_entry *entry = find(r, "options");
    if (entry && *entry->value) {
        r->pass->options = g_strdelimit(manifest_keep(k->manifest, g_strdup(entry->value)), ",", ' ');
        if (!check_options(k, r->pass->options, error))
            return manifest_blame(k, entry->line, error);
    }
    if (k->manifest->fast_math && k->language->code == DEV_CODE_CUDA)
        r->pass->options = manifest_keep(k->manifest, g_strjoin(" ", "--use_fast_math", r->pass->options, NULL));
    return true;
}

/* The keys that only some languages have. */
static bool check_language(const kernel *k, const pass *p, GError **error)
{
    if (p->constants.count && !k->language->set_constants)
        return fail_at(k, p->constants.line, error, "only SPIR-V, WGSL and Vulkan's GLSL have constants: use defines");
    if (p->defines.count && k->language->is_binary)
        return fail_at(k, p->defines.line, error, "SPIR-V has no macros: use constants");
    if (p->defines.count && k->language->code == DEV_CODE_PTX)
        return fail_at(k, p->defines.line, error, "PTX has no macros");
    if (!p->local.count && k->language->needs_local)
        return fail_at(k, p->local.line, error, "%s needs 'local', the size of its workgroup",
                       k->language->needs_local);
    if (p->uniforms.count && !k->language->takes_uniforms)
        return fail_at(k, p->uniforms.line, error, "only GLSL ES has uniforms outside a block, as in #version 310 es");
    return true;
}

static bool check_params(const kernel *k, const pass *p, GError **error)
{
    bool bound = pass_params_slot(p) >= 0;
    if (p->members)
        return bound || !k->language->unbound_params || k->language->takes_uniforms ||
               fail_at(k, p->slots.line, error, "%s", k->language->unbound_params);
    if (bound && !p->params.count)
        return fail_at(k, p->slots.line, error, "params is bound, but no 'params' line gives its words");
    if (bound && p->uniforms.count)
        return fail_at(k, p->uniforms.line, error, "the params cannot be both uniforms and a bound buffer");
    if (p->uniforms.count && p->uniforms.count != p->params.count)
        return fail_at(k, p->uniforms.line, error, "there are %zu uniforms for %zu params", p->uniforms.count,
                       p->params.count);
    if (p->params.count && !bound && !p->uniforms.count && k->language->unbound_params)
        return fail_at(k, k->language->takes_uniforms ? p->params.line : p->slots.line, error, "%s",
                       k->language->unbound_params);
    return true;
}

static bool lay_out_params(pass *p, GError **error)
{
    for (size_t i = 0; i < p->params.count; i++) {
        const char *uniform = p->uniforms.count ? p->uniforms.at[i].text : NULL;
        dev_param_type type = p->params.at[i].kind == ITEM_INTEGER ? DEV_PARAM_U32 : DEV_PARAM_F32;
        if (!dev_params_add(&p->layout, uniform, type, 1, error))
            return false;
    }
    return true;
}

static const ini_entry *find_filled(const ini_section *section, const char *key)
{
    const ini_entry *entry = ini_find(section, key);
    return entry && *entry->value ? entry : NULL;
}

/* A pass that gives its arguments in one way inherits none that are given in another. */
static bool read_args(const reader *r, GError **error)
{
    kernel *k = r->kernel;
    const ini_entry *args = find(r, "args");
    bool inherited = !ini_find(r->section, "args");
    if (!args || !*args->value || (inherited && find_filled(r->section, "bindings")))
        return true;
    if (!k->language->takes_args)
        return fail_at(k, args->line, error, "%s takes no args: use bindings, and params or [params]",
                       k->language->title);
    for (const char *const *key = (const char *const[]){"bindings", "params", NULL}; *key; key++)
        if (find_filled(r->section, *key) || (inherited && find_filled(r->head, *key)))
            return fail_at(k, args->line, error, "args stands for bindings and params, so '%s' must go", *key);
    return args_read(k, r->pass, args, error);
}

static bool read_members(const reader *r, GError **error)
{
    kernel *k = r->kernel;
    pass *p = r->pass;
    const ini_entry *words = find_filled(r->section, "params");
    if (!members_read(k, p, r->section, !words || r->section == r->head, error))
        return false;
    if (!p->members)
        return true;
    if (k->language->takes_args || k->manifest->portable)
        return fail_at(k, p->members_line, error, "%s takes no [params]: use %s",
                       k->manifest->portable ? "a portable kernel" : k->language->title,
                       k->manifest->portable ? "params" : "args");
    words = words ? words : find_filled(r->section, "uniforms");
    if (words)
        return fail_at(k, words->line, error, "[params] sets the params by name, so '%s' must go", words->key);
    static manifest_item none;
    p->params = p->uniforms = (manifest_list){.at = &none, .line = p->members_line};
    return true;
}

bool pass_read(kernel *k, const ini_section *section, const ini_section *head, GError **error)
{
    if (k->manifest->n_passes == MAX_PASSES)
        return fail_at(k, section->line, error, "a kernel may have %d passes", MAX_PASSES);
    pass *p = &k->manifest->passes[k->manifest->n_passes++];
    const char *after_word = section->name + strcspn(section->name, " \t");
    p->name = after_word + strspn(after_word, " \t");
    const reader r = {.kernel = k, .pass = p, .section = section, .head = head};
    for (const char *const *key = (const char *const[]){"source", "bindings", "groups", NULL}; *key; key++) {
        const ini_entry *entry = find(&r, *key), *args = find(&r, "args");
        if (g_str_equal(*key, "bindings") && args && *args->value)
            continue;
        if (!entry || !*entry->value)
            return fail_at(k, entry ? entry->line : section->line, error, "[%s] needs '%s'", section->name, *key);
    }
    if (!read_source(&r, error) || !read_members(&r, error) || !read_args(&r, error) || !read_options(&r, error))
        return false;
    const list_key lists[] = {
        {.key = "bindings", .most = DEV_MAX_BINDINGS, .read = read_binding, .list = &p->slots},
        {.key = "params", .most = DEV_MAX_PARAMS, .reals = true, .list = &p->params},
        {.key = "groups", .most = 3, .list = &p->groups},
        {.key = "local", .most = 3, .list = &p->local},
        {.key = "shared", .most = 1, .list = &p->shared},
        {.key = "defines", .most = MAX_DEFINES, .read = read_define, .list = &p->defines},
        {.key = "constants", .most = DEV_MAX_CONSTANTS, .read = read_constant, .list = &p->constants},
        {.key = "uniforms", .most = DEV_MAX_PARAMS, .read = read_uniform, .list = &p->uniforms},
        {.key = "when", .most = 1, .list = &p->when},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        if (!read_list(&r, &lists[i], error))
            return false;
    if (!check_language(k, p, error) || !check_params(k, p, error) || !prepares_read(k, p, find(&r, "prepares"), error))
        return false;
    return p->args.count || lay_out_params(p, error);
}
