#include "declarations.h"

#include <string.h>

#include "base/embedded.h"
#include "base/ini.h"
#include "base/text.h"
#include "graphs/graphs.h"
#include "op/shape.h"

const char *declarations_built_in(const dev_info *device)
{
    g_autofree char *backend = g_ascii_strdown(device->driver, -1);
    g_autofree char *path = g_strdup_printf("adapters/ggml/declarations/%s.ini", backend);
    const embedded_file *file = embedded_find(path);
    return file ? (const char *)file->data : NULL;
}

/* An array of graph_def, in the order of the ops. */
static GPtrArray *all_graphs(void)
{
    static const graph_def *const tables[] = {product_graphs, row_graphs,  attention_graphs,
                                              expert_graphs,  copy_graphs, recurrent_graphs};
    GPtrArray *all = g_ptr_array_new();
    for (const op_def *const *op = op_all(); *op; op++)
        for (size_t t = 0; t < G_N_ELEMENTS(tables); t++)
            for (const graph_def *def = tables[t]; def->op; def++)
                if (g_str_equal(def->op, (*op)->name))
                    g_ptr_array_add(all, (void *)def);
    return all;
}

static void kernel_release(void *data)
{
    graph_kernel *k = data;
    op_contract_clear(&k->contract);
    g_free(k->name);
    g_free(k);
}

static bool set_if_given(op_contract *contract, const char *key, const char *value, GError **error)
{
    return !value || op_contract_set(contract, key, value + strspn(value, ", "), error);
}

/* Adds a kernel with what holds for its graph on every back end. */
static graph_kernel *add_kernel(GPtrArray *kernels, const graph_def *def, const char *name, GError **error)
{
    const op_def *op = op_find(def->op, NULL);
    graph_kernel *k = g_new(graph_kernel, 1);
    *k = (graph_kernel){.def = def, .name = g_strdup(name), .contract.op = op};
    g_ptr_array_add(kernels, k);
    if (def->ignores)
        k->contract.unbound = 1U << op_find_operand(op, def->ignores, NULL);
    if (def->in_place[0] && !op_contract_share(&k->contract, op_find_operand(op, def->in_place[0], NULL),
                                               op_find_operand(op, def->in_place[1], NULL), error))
        return NULL;
    bool ok = set_if_given(&k->contract, "handles", def->handles, error) &&
              set_if_given(&k->contract, "types", def->types, error) &&
              set_if_given(&k->contract, "rounds", def->rounds, error) &&
              set_if_given(&k->contract, "waives", def->waives, error);
    return ok ? k : NULL;
}

/* A condition may mention a variable that the graph leaves plain, and must not make it vary. */
static bool set_where(graph_kernel *k, const char *where, GError **error)
{
    uint64_t named = k->contract.named;
    bool ok = !*where || op_contract_set(&k->contract, "where", where, error);
    k->contract.named = named;
    return ok;
}

static void add_condition(GString *conditions, const char *sign, const char *condition)
{
    if (condition)
        g_string_append_printf(conditions, "%s%s(%s)", conditions->len ? " && " : "", sign, condition);
}

static bool is_of_graph(const ini_section *section, const graph_def *def)
{
    size_t length = strcspn(section->name, ".");
    return strlen(def->name) == length && strncmp(section->name, def->name, length) == 0;
}

static bool is_of_op(const ini_section *section, const char *op)
{
    const ini_entry *ops = ini_find(section, "ops");
    g_auto(GStrv) names = ops ? ini_list(ops->value) : NULL;
    return !ops || g_strv_contains((const char *const *)names, op);
}

static bool is_of_device(const ini_section *section, const dev_info *device)
{
    const ini_entry *devices = ini_find(section, "devices");
    return !devices || g_regex_match_simple(devices->value, device->name, G_REGEX_CASELESS, 0);
}

static bool fail_at(const char *path, int line, GError **error)
{
    g_prefix_error(error, "%s:%d: ", path, line);
    return false;
}

static bool check_entry(const ini_section *section, const ini_entry *entry, const GPtrArray *graphs, GError **error)
{
    static const char *const keys[] = {"ops", "devices", "where", "rounds", "waives", "deterministic", NULL};
    if (text_choose("key", entry->key, keys, error) < 0)
        return false;
    if (entry == ini_find(section, "devices")) {
        g_autoptr(GError) cause = NULL;
        g_autoptr(GRegex) regex = g_regex_new(entry->value, 0, 0, &cause);
        return regex || fail(error, ERROR_INPUT, "%s", cause->message);
    }
    if (entry != ini_find(section, "ops"))
        return true;
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (guint i = 0; i < graphs->len; i++)
        if (is_of_graph(section, graphs->pdata[i]))
            g_strv_builder_add(builder, ((const graph_def *)graphs->pdata[i])->op);
    g_auto(GStrv) known = g_strv_builder_end(builder), names = ini_list(entry->value);
    for (char **name = names; *name; name++)
        if (!g_strv_contains((const char *const *)known, *name))
            return text_unknown("op of this graph", *name, (const char *const *)known, error);
    return *names || fail(error, ERROR_INPUT, "ops is empty");
}

/* A section that is misspelt would apply to nothing, unseen. */
static bool check_section(const ini_section *section, const GPtrArray *graphs, const char *path, GError **error)
{
    g_autofree const char **names = g_new0(const char *, graphs->len + 1);
    for (guint i = 0, count = 0; i < graphs->len; i++)
        if (!g_strv_contains(names, ((const graph_def *)graphs->pdata[i])->name))
            names[count++] = ((const graph_def *)graphs->pdata[i])->name;
    g_autofree char *name = g_strndup(section->name, strcspn(section->name, "."));
    if (text_choose("graph", name, names, error) < 0)
        return fail_at(path, section->line, error);
    if (section->name[strspn(section->name, "abcdefghijklmnopqrstuvwxyz0123456789_.")])
        return fail(error, ERROR_INPUT, "%s:%d: a suffix has only letters, digits and _", path, section->line);
    if (g_str_equal(name, section->name) && ini_find(section, "where"))
        return fail(error, ERROR_INPUT, "%s:%d: a section with `where` needs a suffix, as in [%s.large]", path,
                    section->line, name);
    for (guint i = 0; i < section->entries->len; i++) {
        const ini_entry *entry = &g_array_index(section->entries, ini_entry, i);
        if (!check_entry(section, entry, graphs, error))
            return fail_at(path, entry->line, error);
    }
    return true;
}

static bool declare(graph_kernel *k, const ini_section *section, const char *path, GError **error)
{
    for (guint i = 0; i < section->entries->len; i++) {
        const ini_entry *entry = &g_array_index(section->entries, ini_entry, i);
        if (entry == ini_find(section, "ops") || entry == ini_find(section, "devices"))
            continue;
        if (entry == ini_find(section, "where") ? !set_where(k, entry->value, error)
                                                : !op_contract_set(&k->contract, entry->key, entry->value, error)) {
            g_prefix_error(error, "for %s: ", k->def->op);
            return fail_at(path, entry->line, error);
        }
    }
    return true;
}

static bool has_kernel(const GPtrArray *kernels, const graph_def *def, const char *name)
{
    for (guint i = 0; i < kernels->len; i++) {
        const graph_kernel *k = kernels->pdata[i];
        if (k->def == def && g_str_equal(k->name, name))
            return true;
    }
    return false;
}

/* A shape goes to the first section that takes it. Those that none takes are judged with nothing declared. */
static bool add_kernels(GPtrArray *kernels, const graph_def *def, const GArray *sections, const char *path,
                        const dev_info *device, GError **error)
{
    g_autoptr(GString) left = g_string_new(NULL);
    add_condition(left, "", def->where);
    for (guint i = 0; i < sections->len; i++) {
        const ini_section *section = &g_array_index(sections, ini_section, i);
        if (!is_of_graph(section, def) || !is_of_op(section, def->op) || !is_of_device(section, device))
            continue;
        if (has_kernel(kernels, def, section->name))
            return fail(error, ERROR_INPUT, "%s:%d: %s already has a kernel %s", path, section->line, def->op,
                        section->name);
        const ini_entry *where = ini_find(section, "where");
        g_autoptr(GString) own = g_string_new(left->str);
        add_condition(own, "", where ? where->value : NULL);
        graph_kernel *k = add_kernel(kernels, def, section->name, error);
        if (!k || !declare(k, section, path, error) || !set_where(k, own->str, error))
            return false;
        if (!where)
            return true;
        add_condition(left, "!", where->value);
    }
    graph_kernel *rest = add_kernel(kernels, def, def->name, error);
    return rest && set_where(rest, left->str, error);
}

GPtrArray *declarations_read(const char *text, const char *path, const dev_info *device, GError **error)
{
    g_autoptr(GPtrArray) graphs = all_graphs(), kernels = g_ptr_array_new_with_free_func(kernel_release);
    g_autoptr(GArray) sections = ini_parse(text, path, error);
    if (!sections)
        return NULL;
    for (guint i = 0; i < sections->len; i++)
        if (!check_section(&g_array_index(sections, ini_section, i), graphs, path, error))
            return NULL;
    for (guint i = 0; i < graphs->len; i++)
        if (!add_kernels(kernels, graphs->pdata[i], sections, path, device, error))
            return NULL;
    return g_steal_pointer(&kernels);
}
