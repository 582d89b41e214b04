/* A manifest's expressions: over the shape's variables, the tunables and a few of the device's limits. */
#include <math.h>
#include <string.h>

#include "base/text.h"
#include "kernel/recipe.h"

typedef struct {
    const kernel *kernel;
    uint64_t *named;
} survey;

static const struct {
    const char *name;
    size_t offset;
} limits[] = {
    {"subgroup_size", offsetof(dev_limits, subgroup_size)},
    {"matrix_size", offsetof(dev_limits, matrix_size)},
    {"shared_bytes", offsetof(dev_limits, shared_bytes)},
};

static int find_limit(const char *name)
{
    for (int i = 0; i < (int)G_N_ELEMENTS(limits); i++)
        if (g_str_equal(name, limits[i].name))
            return i;
    return -1;
}

bool is_identifier(const char *text)
{
    return *text && !g_ascii_isdigit(*text) && !text[strspn(text, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_")];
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
        g_ptr_array_add(known, g_array_index(k->tunables, kernel_tunable, i).name);
    for (size_t i = 0; i < G_N_ELEMENTS(limits); i++)
        g_ptr_array_add(known, (char *)limits[i].name);
    g_ptr_array_add(known, NULL);
    return text_unknown("variable", name, (const char *const *)known->pdata, error);
}

static bool survey_name(const void *context, const char *name, int64_t *value, GError **error)
{
    const survey *s = context;
    const op_def *op = s->kernel->contract.op;
    if (kernel_find_tunable(s->kernel, name) || find_limit(name) >= 0)
        return true;
    int variable = op_variable_behind(op, name);
    if (variable >= 0) {
        *s->named |= (uint64_t)1 << variable;
        return true;
    }
    op_shape blank = {op};
    expr_scope scope = op_shape_scope(&blank);
    return scope.lookup(scope.context, name, value, NULL) || unknown_name(s->kernel, name, error);
}

bool term_is_expression(const kernel *k, const char *text)
{
    uint64_t named = 0;
    return expr_check(text, (expr_scope){survey_name, &(survey){k, &named}}, NULL);
}

static bool read_float(term *t)
{
    char *end = NULL;
    float value = (float)g_ascii_strtod(t->text, &end);
    bool hexadecimal = strpbrk(t->text, "xX");
    if (end == t->text || !strpbrk(t->text, hexadecimal ? "pP" : ".eE") || end[*end == 'f'] || !isfinite(value))
        return false;
    t->kind = TERM_FLOAT;
    memcpy(&t->bits, &value, sizeof value);
    return true;
}

/* A real variable is held as its bits, so all that an expression can do with it is to compare it with 0. */
static bool check_real(term *t, const char *name, bool reals, GError **error)
{
    if (reals && g_str_equal(t->text, name)) {
        t->kind = TERM_REAL;
        return true;
    }
    g_autofree char *misuse = g_strdup_printf("\\b%s\\b(?!\\s*[!=]=\\s*0\\s*($|[)&|?]))", name);
    return !g_regex_match_simple(misuse, t->text, 0, 0) ||
           fail(error, ERROR_INPUT,
                "'%s' is a float and expressions are on integers: pass it alone in params, not in '%s'", name, t->text);
}

static bool constants_only(const void *context, const char *name, int64_t *value, GError **error)
{
    (void)context, (void)value;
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

bool term_check(kernel *k, term *t, bool reals, GError **error)
{
    if (reals && read_float(t))
        return true;
    uint64_t named = 0;
    t->kind = TERM_INTEGER;
    if (!expr_check(t->text, (expr_scope){survey_name, &(survey){k, &named}}, error) ||
        !check_arithmetic(t->text, error))
        return false;
    k->contract.named |= named;
    t->variable = 1 + op_find_variable(k->contract.op, t->text, NULL);
    for (int v = 0; v < OP_MAX_VARIABLES; v++) {
        const op_variable *variable = &k->contract.op->variables[v];
        if (named >> v & 1 && variable->kind == OP_REAL && !check_real(t, variable->name, reals, error))
            return false;
    }
    return true;
}

static bool look_up(const void *context, const char *name, int64_t *value, GError **error)
{
    const term_scope *s = context;
    const kernel_tunable *tunable = kernel_find_tunable(s->kernel, name);
    if (tunable) {
        *value = tunable->value;
        return true;
    }
    int limit = find_limit(name);
    if (limit >= 0) {
        dev_limits given = s->device->limits;
        given.subgroup_size = s->kernel->subgroup_size ? s->kernel->subgroup_size : given.subgroup_size;
        *value = MAX(G_STRUCT_MEMBER(uint32_t, &given, limits[limit].offset), 1);
        return true;
    }
    expr_scope scope = op_shape_scope(s->shape);
    return scope.lookup(scope.context, name, value, error);
}

bool term_value(const term *t, const term_scope *scope, int64_t *value, GError **error)
{
    *value = t->variable ? scope->shape->value[t->variable - 1] : t->bits;
    if (t->variable || t->kind == TERM_FLOAT || t->kind == TERM_TEXT ||
        expr_eval(t->text, (expr_scope){look_up, scope}, value, error))
        return true;
    g_autofree char *shape = op_shape_text(scope->shape, ',');
    g_prefix_error(error, "at %s: ", shape);
    return manifest_blame(scope->kernel, t->line, error);
}
