#include "check/suite.h"

#include <string.h>

#include "base/file.h"
#include "base/ini.h"
#include "base/text.h"
#include "config.h"
#include "op/shape.h"

enum { DEFAULT_BUDGET = 300000, MAX_INCLUDES = 8 };

static const char *const builtin_names[] = {"smoke", "full", "driver", NULL};
static const char *const builtin_texts[] = {ASSAY_SUITE_SMOKE, ASSAY_SUITE_FULL, ASSAY_SUITE_DRIVER};

static void clear_listed(void *listed)
{
    g_free(((check_listed *)listed)->text);
}

static void clear_group(void *data)
{
    check_group *group = data;
    g_clear_pointer(&group->ops, g_ptr_array_unref);
    g_array_unref(group->listed);
}

check_suite *check_suite_new(void)
{
    check_suite *suite = g_new0(check_suite, 1);
    suite->groups = g_array_new(false, true, sizeof(check_group));
    g_array_set_clear_func(suite->groups, clear_group);
    return suite;
}

check_group *check_suite_add(check_suite *suite)
{
    check_group group = {.listed = g_array_new(false, true, sizeof(check_listed)), .budget = DEFAULT_BUDGET};
    g_array_set_clear_func(group.listed, clear_listed);
    g_array_append_val(suite->groups, group);
    return &g_array_index(suite->groups, check_group, suite->groups->len - 1);
}

static void list_shape(check_group *group, const op_def *op, const char *text)
{
    check_listed listed = {.op = op, .text = g_strdup(text)};
    g_array_append_val(group->listed, listed);
}

void check_group_add_shape(check_group *group, const op_shape *shape)
{
    g_autofree char *variables = op_shape_text(shape, ',');
    g_autoptr(GString) text = g_string_new(variables);
    size_t chosen = 0;
    for (const op_recipe *r = shape->op->recipes; r < shape->op->recipes + op_count_recipes(shape->op); r++)
        if (!r->simple && (chosen < 2 || r->step || r->witness || r->noise)) {
            g_string_append_printf(text, "%c%s", chosen ? ',' : ':', r->name);
            chosen++;
        }
    for (guint i = 0; i < group->listed->len; i++) {
        const check_listed *listed = &g_array_index(group->listed, check_listed, i);
        if (listed->op == shape->op && g_str_equal(listed->text, text->str))
            return;
    }
    list_shape(group, shape->op, text->str);
}

void check_suite_free(check_suite *suite)
{
    if (suite)
        g_array_unref(suite->groups);
    g_free(suite);
}

bool check_listed_read(const op_def *op, const char *text, op_shape *shape, unsigned *recipes, GError **error)
{
    const char *colon = strrchr(text, ':');
    bool names_recipes = colon && !strchr(colon, '=');
    g_autofree char *variables = g_strndup(text, names_recipes ? (size_t)(colon - text) : strlen(text));
    g_auto(GStrv) names = g_strsplit(names_recipes ? colon + 1 : "", ",", -1);
    g_strdelimit(variables, ";", ',');
    *recipes = 0;
    for (char **name = names; *name; name++) {
        int recipe = op_find_recipe(op, *name, error);
        if (recipe < 0)
            return false;
        *recipes |= 1U << recipe;
    }
    for (size_t r = 0; !names[0] && r < OP_MAX_RECIPES; r++)
        if (op->recipes[r].name && !op->recipes[r].simple && !op_recipe_needs_naming(&op->recipes[r]))
            *recipes |= 1U << r;
    *shape = (op_shape){.op = op};
    return op_shape_read(shape, variables, error);
}

static bool read_ops(check_group *group, const char *value, GError **error)
{
    g_auto(GStrv) names = ini_list(value);
    g_clear_pointer(&group->ops, g_ptr_array_unref);
    group->ops = op_find_all(names, error);
    return group->ops != NULL;
}

static bool read_shapes(check_group *group, const char *value, GError **error)
{
    g_auto(GStrv) items = g_strsplit_set(value, " \t\n", -1);
    for (char **item = items; *item; item++) {
        char *colon = strchr(*item, ':');
        if (!**item)
            continue;
        if (!colon)
            return fail(error, ERROR_INPUT, "'%s' is not OP:SHAPE or OP:SHAPE:RECIPES, with no space inside", *item);
        *colon = '\0';
        const op_def *op = op_find(*item, error);
        op_shape shape;
        unsigned recipes;
        if (!op || !check_listed_read(op, colon + 1, &shape, &recipes, error) || !op_shape_finish(&shape, error))
            return false;
        list_shape(group, op, colon + 1);
    }
    return true;
}

static bool read_group_key(check_group *group, const char *key, const char *value, GError **error)
{
    enum { OPS, FIXED, REAL_SIZES, SHAPES, CASES, BUDGET, REPEATS, SUBGROUP_SIZES };
    static const char *const keys[] = {"ops",    "fixed",   "real_sizes",     "shapes", "cases",
                                       "budget", "repeats", "subgroup_sizes", NULL};
    static const char *const sizes[] = {"default", "each", NULL};
    static const char *const real_sizes[] = {"none", "usual", "all", NULL};
    int64_t number = 0;
    switch (text_choose("key", key, keys, error)) {
    case OPS:
        return read_ops(group, value, error);
    case FIXED:
        return text_boolean(key, value, &group->fixed, error);
    case REAL_SIZES:
        number = text_choose(key, value, real_sizes, error);
        group->real_sizes = MAX(number, 0);
        return number >= 0;
    case SHAPES:
        return read_shapes(group, value, error);
    case CASES:
        group->cases = CHECK_OPS_OWN_COUNT;
        return g_ascii_strcasecmp(value, "default") == 0 ||
               text_integer(key, value, 0, INT32_MAX, &group->cases, error);
    case BUDGET:
        return text_real(key, value, &group->budget, error);
    case REPEATS:
        if (!text_integer(key, value, 0, 1000000, &number, error))
            return false;
        group->repeats = (unsigned)number;
        return true;
    case SUBGROUP_SIZES:
        number = text_choose(key, value, sizes, error);
        group->each_subgroup_size = number == 1;
        return number >= 0;
    default:
        return false;
    }
}

static bool read_suite(check_suite *suite, const char *name, const char *folder, int depth, GError **error);

static bool read_suite_key(check_suite *suite, const ini_entry *entry, const char *path, int depth, GError **error)
{
    static const char *const keys[] = {"include", "timeout", NULL};
    int key = text_choose("key", entry->key, keys, error);
    g_autofree char *folder = g_path_get_dirname(path);
    if (key == 0)
        return read_suite(suite, entry->value, folder, depth + 1, error);
    return key > 0 && text_real(entry->key, entry->value, &suite->timeout, error);
}

static bool read_suite(check_suite *suite, const char *name, const char *folder, int depth, GError **error)
{
    if (depth > MAX_INCLUDES)
        return fail(error, ERROR_INPUT, "%s includes itself", name);
    int builtin = text_choose("suite", name, builtin_names, NULL);
    bool beside = builtin < 0 && folder && !g_path_is_absolute(name);
    g_autofree char *path = beside ? g_build_filename(folder, name, NULL) : g_strdup(name);
    if (builtin < 0 && !strpbrk(name, "./") && !g_file_test(path, G_FILE_TEST_EXISTS))
        return text_unknown("suite", name, builtin_names, error);
    g_autofree char *text = builtin >= 0 ? g_strdup(builtin_texts[builtin]) : file_read(path, NULL, error);
    g_autoptr(GArray) sections = text ? ini_parse(text, path, error) : NULL;
    for (guint s = 0; sections && s < sections->len; s++) {
        const ini_section *section = &g_array_index(sections, ini_section, s);
        check_group *group = g_str_equal(section->name, "suite") ? NULL : check_suite_add(suite);
        for (guint e = 0; e < section->entries->len; e++) {
            const ini_entry *entry = &g_array_index(section->entries, ini_entry, e);
            if (!(group ? read_group_key(group, entry->key, entry->value, error)
                        : read_suite_key(suite, entry, path, depth, error))) {
                g_prefix_error(error, "%s:%d: ", path, entry->line);
                return false;
            }
        }
    }
    return sections != NULL;
}

check_suite *check_suite_load(const char *name, GError **error)
{
    g_autoptr(check_suite) suite = check_suite_new();
    return read_suite(suite, name ? name : "full", NULL, 0, error) ? g_steal_pointer(&suite) : NULL;
}

double check_suite_timeout(const check_suite *suite, double given, double usual)
{
    if (given >= 0)
        return given;
    return suite->timeout > 0 ? suite->timeout : usual;
}
