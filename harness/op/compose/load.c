/* Reads an op's file, stage by stage, and its section [op]. */
#include <string.h>

#include "base/embedded.h"
#include "base/file.h"
#include "base/text.h"
#include "op/compose/composition.h"
#include "op/shape.h"

enum { HEAD, VARIABLES, OPERANDS, STEPS, RECIPES, SECTIONS };
enum { MAX_NESTING = 8, MAX_NESTED_STEPS = 256 };

static void composition_free(op_composition *c)
{
    g_free((void *)c->op.fixed);
    g_free((void *)c->op.real_sizes);
    g_free((void *)c->op.bench);
    g_free(c);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(op_composition, composition_free)

static bool find_sections(op_composition *c, const GArray *all, const ini_section **found, GError **error)
{
    static const char *const names[] = {"op", "variables", "operands", "steps", "recipes", NULL};
    for (guint i = 0; i < all->len; i++) {
        const ini_section *section = &g_array_index(all, ini_section, i);
        if (g_str_equal(section->name, "kernel"))
            return fail_in(c, section->line, error, "this is a kernel's manifest, where an op's file is needed");
        int kind = text_choose("section", section->name, names, error);
        if (kind < 0)
            return compose_blame(c, section->line, error);
        if (found[kind])
            return fail_in(c, section->line, error, "[%s] already began on line %d", section->name, found[kind]->line);
        found[kind] = section;
    }
    c->line = found[HEAD] ? found[HEAD]->line : 1;
    for (int kind = OPERANDS; kind <= STEPS; kind++)
        if (!found[kind] || !found[kind]->entries->len)
            return fail_in(c, found[kind] ? found[kind]->line : 1, error, "an op needs its [%s]", names[kind]);
    return true;
}

static const ini_entry *find_key(const ini_section *head, const char *key)
{
    return head ? ini_find(head, key) : NULL;
}

static const char *text_of_steps(const ini_section *steps)
{
    const char *text = "";
    for (guint i = 0; i < steps->entries->len; i++) {
        const ini_entry *entry = &g_array_index(steps->entries, ini_entry, i);
        text = formula_format("%s%s%s = %s", text, i ? "; " : "", entry->key, entry->value);
    }
    return text;
}

static bool read_identity(op_composition *c, const ini_section *const *sections, GError **error)
{
    static const char *const keys[] = {"name",       "about", "where", "flops",           "bytes", "fixed",
                                       "real_sizes", "bench", "cases", "inherit_recipes", NULL};
    const ini_section *head = sections[HEAD];
    for (guint i = 0; head && i < head->entries->len; i++) {
        const ini_entry *entry = &g_array_index(head->entries, ini_entry, i);
        if (text_choose("key", entry->key, keys, error) < 0)
            return compose_blame(c, entry->line, error);
    }
    const ini_entry *name = find_key(head, "name"), *about = find_key(head, "about"), *cases = find_key(head, "cases");
    g_autofree char *stem = g_strdelimit(g_path_get_basename(c->path), "-", '_');
    stem[strcspn(stem, ".")] = '\0';
    c->op.name = g_intern_string(name ? name->value : stem);
    c->op.doc = about ? g_intern_string(about->value) : text_of_steps(sections[STEPS]);
    if (!compose_check_name(NULL, name ? "an op" : "an op ([op] may give it another `name`)", c->op.name, error))
        return compose_blame(c, name ? name->line : c->line, error);
    if (!c->builtin && op_is_built_in(c->op.name))
        return fail_in(c, name ? name->line : c->line, error, "%s is a built-in op: give yours another `name` in [op]",
                       c->op.name);
    int64_t count = 0;
    if (cases && !text_integer("cases", cases->value, 1, INT32_MAX, &count, error))
        return compose_blame(c, cases->line, error);
    c->op.cases = (unsigned)count;
    return true;
}

static bool read_formula(op_composition *c, const ini_entry *entry, const char **formula, GError **error)
{
    if (!entry)
        return true;
    *formula = g_intern_string(entry->value);
    const op_shape blank = {.op = &c->op};
    expr_scope scope = formula == &c->op.where ? op_shape_real_scope(&blank) : op_shape_scope(&blank);
    return expr_check(*formula, scope, error) || compose_blame(c, entry->line, error);
}

/* (m=5, k=64) or, if `with_recipes`, (m=5, k=64: uniform, large). A semicolon ends a form, as in FORM() of
 * op/ops/notation.h. */
static const char *read_shape(const op_composition *c, const char *item, bool with_recipes, GError **error)
{
    if (*item != '(' || !g_str_has_suffix(item, ")"))
        return fail_null(error, ERROR_INPUT, "each shape stands in parentheses, as in (rows=2, cols=64)");
    g_autofree char *inside = g_strndup(item + 1, strlen(item) - 2);
    g_auto(GStrv) words = g_strsplit_set(inside, " \t", -1);
    g_autofree char *text = g_strjoinv("", words);
    g_auto(GStrv) halves = g_strsplit(text, ":", 2);
    g_auto(GStrv) recipes = g_strsplit(halves[0] && halves[1] ? halves[1] : "", ",", -1);
    op_shape shape;
    if (!op_shape_make(&shape, &c->op, error, "%s", halves[0] ? g_strdelimit(halves[0], ";", ',') : "") ||
        (!c->builtin && !compose_check_shape(c, &shape, error)))
        return NULL;
    if ((recipes[0] || strchr(text, ';')) && !with_recipes)
        return fail_null(error, ERROR_INPUT, "a shape to time names no %s", recipes[0] ? "recipes" : "form");
    const char *semicolon = strchr(text, ';');
    if (semicolon != strrchr(text, ';'))
        return fail_null(error, ERROR_INPUT, "a shape has one semicolon, which ends its form");
    for (char **recipe = recipes; *recipe; recipe++)
        if (op_find_recipe(&c->op, *recipe, error) < 0)
            return NULL;
    return g_intern_string(text);
}

static bool read_shapes(op_composition *c, const ini_entry *entry, const char *const **list, GError **error)
{
    if (!entry)
        return true;
    g_auto(GStrv) items = ini_list(entry->value);
    const char **texts = g_new0(const char *, g_strv_length(items) + 1);
    *list = texts;
    for (size_t i = 0; items[i]; i++) {
        texts[i] = read_shape(c, items[i], list != &c->op.bench, error);
        if (!texts[i])
            return compose_blame(c, entry->line, error);
    }
    return true;
}

static bool read_recipes(op_composition *c, const ini_section *const *sections, GError **error)
{
    const ini_entry *entry = find_key(sections[HEAD], "inherit_recipes");
    bool only_edges = entry && g_str_equal(entry->value, "edges"), inherits = !only_edges;
    if (entry && !only_edges && !text_boolean(entry->key, entry->value, &inherits, NULL))
        return fail_in(c, entry->line, error, "%s must be true, false or edges, not '%s'", entry->key, entry->value);
    if (inherits)
        compose_inherit_recipes(c);
    if (!compose_read_recipes(c, sections[RECIPES], error))
        return false;
    if (inherits || only_edges)
        compose_inherit_special_recipes(c, only_edges);
    compose_plan_sweeps(c);
    return true;
}

static int count_nested_steps(const op_composition *c)
{
    int count = 0;
    for (int s = 0; s < c->n_steps; s++)
        count += c->steps[s].part->composition ? count_nested_steps(c->steps[s].part->composition) : 1;
    return count;
}

static bool read_sections(op_composition *c, const ini_section *const *sections, GError **error)
{
    const ini_section *head = sections[HEAD];
    if (!read_identity(c, sections, error) || !compose_read_variables(c, sections[VARIABLES], error) ||
        !compose_read_operands(c, sections[OPERANDS], error) || !compose_read_steps(c, sections[STEPS], error))
        return false;
    if (count_nested_steps(c) > MAX_NESTED_STEPS)
        return fail_in(c, sections[STEPS]->line, error,
                       "with those of the files that it uses, the op has over %d steps", MAX_NESTED_STEPS);
    if (!compose_bind(c, error) || !read_formula(c, find_key(head, "where"), &c->op.where, error) ||
        !read_formula(c, find_key(head, "flops"), &c->op.flops, error) || !compose_derive(c, error) ||
        !read_formula(c, find_key(head, "bytes"), &c->op.bytes, error))
        return false;
    /* A test probes the built-in ops, so that no run has to. */
    if ((!c->builtin && !compose_probe(c, error)) || !read_recipes(c, sections, error) ||
        !read_shapes(c, find_key(head, "fixed"), &c->op.fixed, error) ||
        !read_shapes(c, find_key(head, "real_sizes"), &c->op.real_sizes, error) ||
        !read_shapes(c, find_key(head, "bench"), &c->op.bench, error))
        return false;
    compose_inherit_shapes(c);
    return true;
}

static const char *digest_of_part(const op_def *part, void *context G_GNUC_UNUSED)
{
    return part->digest;
}

/* Returns the op that was loaded first with these contents. Names of files stay out of the digest, so that a copy keeps
 * it. */
static const op_def *keep(op_composition *c)
{
    static GMutex lock;
    static GHashTable *by_digest;
    g_autofree char *text = compose_renamed_text(c, digest_of_part, NULL);
    g_autofree char *named = g_strconcat(c->user ? "" : c->op.name, "\n", text, NULL);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, named, -1);
    c->op.path = c->builtin ? NULL : c->path;
    c->op.digest = c->builtin ? NULL : g_intern_string(digest);
    c->user = NULL;

    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    if (!by_digest)
        by_digest = g_hash_table_new(NULL, NULL);
    op_composition *first = g_hash_table_lookup(by_digest, g_intern_string(digest));
    if (!first)
        g_hash_table_insert(by_digest, (char *)g_intern_string(digest), c);
    else
        composition_free(c);
    return first ? &first->op : &c->op;
}

static const op_def *load(const char *path, bool builtin, const op_composition *user, GError **error)
{
    g_autofree char *raw = builtin ? g_strdup((const char *)embedded_find(path)->data) : file_read(path, NULL, error);
    if (!raw)
        return NULL;
    g_autofree char *text = g_utf8_make_valid(raw, -1);
    g_autoptr(op_composition) c = g_new0(op_composition, 1);
    c->op.composition = c;
    c->path = g_intern_string(path);
    c->text = g_intern_string(text);
    c->builtin = builtin;
    c->user = user;
    g_autoptr(GArray) all = ini_parse(text, path, error);
    const ini_section *sections[SECTIONS] = {0};
    if (!all || !find_sections(c, all, sections, error) || !read_sections(c, sections, error))
        return NULL;
    g_autofree char *portable = g_strdup_printf("kernels/%s/portable.ini", c->op.name);
    c->op.fused = !embedded_find(portable);
    return keep(g_steal_pointer(&c));
}

static const op_def *load_file(const char *path, bool builtin, GError **error)
{
    return load(path, builtin, NULL, error);
}

const op_def *(*const op_load_file)(const char *, bool, GError **) = load_file;

static const op_def *load_used(const op_composition *c, const char *name, GError **error)
{
    g_autofree char *path = file_beside(c->path, name);
    int depth = 0;
    for (const op_composition *user = c; user; user = user->user, depth++)
        if (file_is_same(user->path, path))
            return fail_null(error, ERROR_INPUT, "the files use each other in a loop: %s needs itself", name);
    if (depth == MAX_NESTING)
        return fail_null(error, ERROR_INPUT, "files may use each other %d deep", MAX_NESTING);
    for (int s = 0; s < c->n_steps; s++)
        if (g_str_equal(c->steps[s].written, name))
            return c->steps[s].part;
    return load(path, false, c, error);
}

const op_def *compose_find_part(const op_composition *c, const char *name, GError **error)
{
    if (op_is_file(name))
        return load_used(c, name, error);
    /* The table may not have come to a built-in file yet. */
    const char *embedded = formula_format("harness/op/ops/%s.ini", name);
    if (c->builtin && !op_is_built_in(name) && embedded_find(embedded))
        return load(embedded, true, NULL, error);
    const op_def *part = op_find(name, error);
    if (part && (part->describe || part->path))
        return fail_null(error, ERROR_INPUT,
                         part->describe ? "%s only probes the arithmetic, and is no step"
                                        : "%s is not built in, so a step names it by its file",
                         name);
    return part;
}
