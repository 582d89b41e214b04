#include "kernel/expression.h"

#include <math.h>
#include <string.h>

#include "base/text.h"

/* A manifest or an op may use the names from MATRIX_M on for things of its own. */
enum {
    SUBGROUP_SIZE,
    MATRIX_SIZE,
    SHARED_BYTES,
    MATRIX_M,
    MATRIX_N,
    MATRIX_K,
    MAX_LOCAL,
    MAX_SUBGROUPS,
    OVERLAP,
    LIMITS
};
static const char *const limit_names[LIMITS] = {"subgroup_size", "matrix_size", "shared_bytes",  "matrix_m", "matrix_n",
                                                "matrix_k",      "max_local",   "max_subgroups", "overlap"};

static int find_limit(const op_def *op, const char *name)
{
    for (int limit = 0; limit < LIMITS; limit++)
        if (g_str_equal(name, limit_names[limit]))
            return limit < MATRIX_M || op_variable_behind(op, name) < 0 ? limit : -1;
    return -1;
}

/* The largest power of two that a workgroup may have along x. */
static uint32_t widest_workgroup(const dev_limits *device, uint32_t required_subgroup_size)
{
    uint64_t most = MIN(device->local_total, device->local[0]);
    if (required_subgroup_size && device->workgroup_subgroups)
        most = MIN(most, (uint64_t)required_subgroup_size * device->workgroup_subgroups);
    return 1U << (g_bit_storage(most) - 1);
}

static uint32_t limit_value(const expression_scope *s, int limit)
{
    if (limit == OVERLAP)
        return s->kernel->overlaps;
    const dev_limits *device = &s->device->limits;
    uint32_t subgroup_size = MAX(s->kernel->subgroup_size ? s->kernel->subgroup_size : device->subgroup_size, 1);
    uint32_t widest = widest_workgroup(device, s->kernel->subgroup_size);
    const uint32_t values[LIMITS] = {
        [SUBGROUP_SIZE] = subgroup_size,
        [MATRIX_SIZE] = device->matrix_size,
        [SHARED_BYTES] = device->shared_bytes,
        [MATRIX_M] = device->matrix[0],
        [MATRIX_N] = device->matrix[1],
        [MATRIX_K] = device->matrix[2],
        [MAX_LOCAL] = widest,
        [MAX_SUBGROUPS] = widest / subgroup_size,
    };
    return MAX(values[limit], 1);
}

static bool look_up(const void *context, const char *name, int64_t *value, GError **error)
{
    const expression_scope *s = context;
    const kernel_tunable *tunable = manifest_find_tunable(s->kernel, name);
    if (tunable) {
        *value = tunable->value;
        return true;
    }
    int limit = find_limit(s->shape->op, name);
    if (limit >= 0) {
        *value = limit_value(s, limit);
        return true;
    }
    expr_scope scope = op_shape_scope(s->shape);
    return scope.lookup(scope.context, name, value, error);
}

static bool look_up_real(const void *context, const char *name, double *value)
{
    expr_scope scope = op_shape_real_scope(((const expression_scope *)context)->shape);
    return scope.lookup_real(scope.context, name, value);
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

static bool note_real(const void *context, const char *name, double *value)
{
    const op_def *op = ((const name_finder *)context)->kernel->contract.op;
    int variable = op_variable_behind(op, name);
    *value = 0;
    return variable >= 0 && op_kind_of(op, variable) == OP_REAL && note_name(context, name, &(int64_t){0}, NULL);
}

bool expression_is_valid(const kernel *k, const char *text)
{
    uint64_t named = 0;
    return expr_check(text, (expr_scope){note_name, &(name_finder){.kernel = k, .named = &named}}, NULL);
}

bool expression_name_is_taken(const kernel *k, const char *name)
{
    bool may_be_reused = find_limit(k->contract.op, name) >= MATRIX_M && !manifest_find_tunable(k, name);
    return !may_be_reused && expression_is_valid(k, name);
}

bool expression_names(const char *text, const char *name)
{
    size_t length = strlen(name);
    for (const char *at = strstr(text, name); at; at = strstr(at + 1, name)) {
        bool starts = at == text || !(g_ascii_isalnum(at[-1]) || at[-1] == '_');
        if (starts && !g_ascii_isalnum(at[length]) && at[length] != '_')
            return true;
    }
    return false;
}

bool expression_is_for_host(const kernel *k, const char *text)
{
    uint64_t named = 0;
    if (!expr_check(text, (expr_scope){note_name, &(name_finder){.kernel = k, .named = &named}, note_real}, NULL))
        return false;
    for (int v = 0; v < OP_MAX_VARIABLES; v++)
        if (named >> v & 1 && op_kind_of(k->contract.op, v) == OP_REAL)
            return true;
    return named && g_regex_match_simple("^([iu](32|64)|f32|bits|fastdiv_\\w+)\\s*\\(", text, 0, 0);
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

/* An expression on integers alone may ask whether a real variable is 0, and then sees its bits. */
static bool needs_reals(const kernel *k, const char *text, uint64_t named)
{
    for (int v = 0; v < OP_MAX_VARIABLES; v++) {
        if (!(named >> v & 1) || op_kind_of(k->contract.op, v) != OP_REAL)
            continue;
        g_autofree char *as_number =
            g_strdup_printf("\\b%s\\b(?!\\s*[!=]=\\s*0\\s*($|[)&|?]))", op_variable_name(k->contract.op, v));
        if (g_regex_match_simple(as_number, text, 0, 0))
            return true;
    }
    return !expression_is_valid(k, text);
}

static bool constants_only(const void *context G_GNUC_UNUSED, const char *name, int64_t *value G_GNUC_UNUSED,
                           GError **error)
{
    return fail(error, ERROR_UNSUPPORTED, "%s varies", name);
}

/* Finds the faults that do not wait for a shape. */
static bool check_arithmetic(const manifest_item *item, GError **error)
{
    if (g_regex_match_simple("^[^?&|]*([/%]|cdiv\\s*\\([^(),]*,)\\s*0+\\b(?!\\.)", item->text, 0, 0))
        return fail(error, ERROR_INPUT, "division by zero in '%s'", item->text);
    g_autoptr(GError) cause = NULL;
    const expr_scope scope = {.lookup = constants_only, .lookup_real = expr_no_real};
    bool valid = item->kind == ITEM_INTEGER ? expr_eval(item->text, scope, &(int64_t){0}, &cause)
                                            : expr_compute(item->text, scope, &(expr_value){0}, &cause);
    if (valid || error_is(cause, ERROR_UNSUPPORTED))
        return true;
    g_propagate_error(error, g_steal_pointer(&cause));
    return false;
}

bool expression_check(kernel *k, manifest_item *item, bool reals, GError **error)
{
    if (reals && read_float(item))
        return true;
    uint64_t named = 0;
    bool is_real = false;
    const expr_scope scope = {note_name, &(name_finder){.kernel = k, .named = &named}, note_real};
    if (!expr_check_kind(item->text, scope, &is_real, error))
        return false;
    item->variable = 1 + op_find_variable(k->contract.op, item->text, NULL);
    if (is_real && item->variable && !reals)
        return fail(error, ERROR_INPUT, "'%s' is a float, where an integer is needed", item->text);
    item->has_reals = needs_reals(k, item->text, named);
    item->kind = !is_real || !reals ? ITEM_INTEGER : item->variable ? ITEM_REAL_VARIABLE : ITEM_REAL;
    k->contract.named |= named;
    k->manifest->names_matrix_size |= expression_names(item->text, limit_names[MATRIX_SIZE]);
    k->contract.named_types |= op_types_named_in(item->text);
    return check_arithmetic(item, error);
}

static bool blame(const manifest_item *item, const expression_scope *scope, GError **error)
{
    g_autofree char *shape = op_shape_text(scope->shape, ',');
    g_prefix_error(error, "at %s: ", shape);
    return manifest_blame(scope->kernel, item->line, error);
}

static expr_scope scope_of(const manifest_item *item, const expression_scope *scope)
{
    return (expr_scope){.lookup = look_up, .context = scope, .lookup_real = item->has_reals ? look_up_real : NULL};
}

bool expression_number(const manifest_item *item, const expression_scope *scope, expr_value *value, GError **error)
{
    if (item->kind == ITEM_INTEGER) {
        *value = (expr_value){0};
        return expression_value(item, scope, &value->integer, error);
    }
    const expr_scope names = {.lookup = look_up, .context = scope, .lookup_real = look_up_real};
    return expr_compute(item->text, names, value, error) || blame(item, scope, error);
}

bool expression_value(const manifest_item *item, const expression_scope *scope, int64_t *value, GError **error)
{
    *value = item->variable ? scope->shape->value[item->variable - 1] : item->bits;
    if (item->variable || item->kind == ITEM_FLOAT_LITERAL || item->kind == ITEM_TEXT)
        return true;
    if (item->kind == ITEM_INTEGER)
        return expr_eval(item->text, scope_of(item, scope), value, error) || blame(item, scope, error);
    expr_value number;
    if (!expr_compute(item->text, scope_of(item, scope), &number, error))
        return blame(item, scope, error);
    uint32_t bits = 0;
    ref_store(REF_F32, &bits, 0, number.real);
    *value = bits;
    return true;
}

bool expression_integer(const manifest_item *item, const expression_scope *scope, int64_t *value, GError **error)
{
    if (item->kind == ITEM_INTEGER)
        return expression_value(item, scope, value, error);
    const expr_scope names = {.lookup = look_up, .context = scope, .lookup_real = look_up_real};
    return expr_eval(item->text, names, value, error) || blame(item, scope, error);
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
