#include "kernel/expression.h"

#include <math.h>
#include <string.h>

#include "base/text.h"

static const char *const limit_names[] = {"subgroup_size", "matrix_size", "shared_bytes"};

static bool look_up(const void *context, const char *name, int64_t *value, GError **error)
{
    const expression_scope *s = context;
    const kernel_tunable *tunable = manifest_find_tunable(s->kernel, name);
    if (tunable) {
        *value = tunable->value;
        return true;
    }
    const dev_limits *device = &s->device->limits;
    const uint32_t limits[] = {s->kernel->subgroup_size ? s->kernel->subgroup_size : device->subgroup_size,
                               device->matrix_size, device->shared_bytes};
    for (size_t i = 0; i < G_N_ELEMENTS(limits); i++)
        if (g_str_equal(name, limit_names[i])) {
            *value = MAX(limits[i], 1);
            return true;
        }
    expr_scope scope = op_shape_scope(s->shape);
    return scope.lookup(scope.context, name, value, error);
}

static bool unknown_name(const kernel *k, const char *name, GError **error)
{
    g_autoptr(GPtrArray) known = g_ptr_array_new();
    for (int v = 0; v < OP_ALL_VARIABLES; v++) {
        const char *variable = op_variable_name(k->contract.op, v);
        if (variable && (v < OP_MAX_VARIABLES || strchr(name, '_')))
            g_ptr_array_add(known, (char *)variable);
    }
    for (size_t i = 0; i < k->tunables->len; i++)
        g_ptr_array_add(known, (char *)g_array_index(k->tunables, kernel_tunable, i).name);
    for (size_t i = 0; i < G_N_ELEMENTS(limit_names); i++)
        g_ptr_array_add(known, (char *)limit_names[i]);
    g_ptr_array_add(known, NULL);
    return text_unknown("variable", name, (const char *const *)known->pdata, error);
}

typedef struct {
    const kernel *kernel;
    uint64_t *named; /* gets a bit for each variable that is looked up */
} name_finder;

static bool note_name(const void *context, const char *name, int64_t *value, GError **error)
{
    static const dev_info any_device;
    const name_finder *finder = context;
    const op_shape any_shape = {.op = finder->kernel->contract.op};
    int variable = op_variable_behind(any_shape.op, name);
    if (variable >= 0)
        *finder->named |= (uint64_t)1 << variable;
    const expression_scope scope = {.kernel = finder->kernel, .device = &any_device, .shape = &any_shape};
    return look_up(&scope, name, value, NULL) || unknown_name(finder->kernel, name, error);
}

bool expression_is_valid(const kernel *k, const char *text)
{
    uint64_t named = 0;
    return expr_check(text, (expr_scope){note_name, &(name_finder){.kernel = k, .named = &named}}, NULL);
}

static bool read_float(manifest_item *item)
{
    char *end = NULL;
    float value = (float)g_ascii_strtod(item->text, &end);
    bool hexadecimal = strpbrk(item->text, "xX");
    if (end == item->text || !strpbrk(item->text, hexadecimal ? "pP" : ".eE") || end[*end == 'f'] || !isfinite(value))
        return false;
    item->kind = ITEM_FLOAT_LITERAL;
    memcpy(&item->bits, &value, sizeof value);
    return true;
}

/* A real variable is held as its bits, so all that an expression can do with it is to compare it with 0. */
static bool check_real(manifest_item *item, const char *name, bool reals, GError **error)
{
    if (reals && g_str_equal(item->text, name)) {
        item->kind = ITEM_REAL_VARIABLE;
        return true;
    }
    g_autofree char *misuse = g_strdup_printf("\\b%s\\b(?!\\s*[!=]=\\s*0\\s*($|[)&|?]))", name);
    return !g_regex_match_simple(misuse, item->text, 0, 0) ||
           fail(error, ERROR_INPUT,
                "'%s' is a float and expressions are on integers: pass it alone in params, not in '%s'", name,
                item->text);
}

static bool constants_only(const void *context G_GNUC_UNUSED, const char *name, int64_t *value G_GNUC_UNUSED,
                           GError **error)
{
    return fail(error, ERROR_UNSUPPORTED, "%s varies", name);
}

/* Finds the faults that do not wait for a shape. */
static bool check_arithmetic(const char *text, GError **error)
{
    if (g_regex_match_simple("^[^?&|]*([/%]|cdiv\\s*\\([^(),]*,)\\s*0+\\b", text, 0, 0))
        return fail(error, ERROR_INPUT, "division by zero in '%s'", text);
    g_autoptr(GError) cause = NULL;
    int64_t value = 0;
    if (expr_eval(text, (expr_scope){constants_only}, &value, &cause) || error_is(cause, ERROR_UNSUPPORTED))
        return true;
    g_propagate_error(error, g_steal_pointer(&cause));
    return false;
}

bool expression_check(kernel *k, manifest_item *item, bool reals, GError **error)
{
    if (reals && read_float(item))
        return true;
    uint64_t named = 0;
    item->kind = ITEM_INTEGER;
    if (!expr_check(item->text, (expr_scope){note_name, &(name_finder){.kernel = k, .named = &named}}, error) ||
        !check_arithmetic(item->text, error))
        return false;
    k->contract.named |= named;
    item->variable = 1 + op_find_variable(k->contract.op, item->text, NULL);
    for (int v = 0; v < OP_MAX_VARIABLES; v++) {
        const op_variable *variable = &k->contract.op->variables[v];
        if (named >> v & 1 && variable->kind == OP_REAL && !check_real(item, variable->name, reals, error))
            return false;
    }
    return true;
}

bool expression_value(const manifest_item *item, const expression_scope *scope, int64_t *value, GError **error)
{
    *value = item->variable ? scope->shape->value[item->variable - 1] : item->bits;
    if (item->variable || item->kind == ITEM_FLOAT_LITERAL || item->kind == ITEM_TEXT)
        return true;
    if (expr_eval(item->text, (expr_scope){look_up, scope}, value, error))
        return true;
    g_autofree char *shape = op_shape_text(scope->shape, ',');
    g_prefix_error(error, "at %s: ", shape);
    return manifest_blame(scope->kernel, item->line, error);
}

bool expression_check_where(const expression_scope *scope, GError **error)
{
    const kernel *k = scope->kernel;
    const manifest_item *where = &k->manifest->where;
    int64_t holds = 1;
    if (where->text && !expression_value(where, scope, &holds, error))
        return false;
    if (!op_contract_accepts(&k->contract, scope->shape, error))
        return false;
    return holds || fail(error, ERROR_UNSUPPORTED, "the kernel needs %s", where->text);
}
