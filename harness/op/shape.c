#include "op/shape.h"

#include <string.h>

#include "base/text.h"

/* The rest of `name` after `prefix`, or NULL. */
static const char *after(const char *name, const char *prefix)
{
    return g_str_has_prefix(name, prefix) ? name + strlen(prefix) : NULL;
}

static bool is_of_operand(int variable)
{
    return variable >= OP_MAX_VARIABLES;
}

static bool is_operand_type(int variable)
{
    return variable >= OP_TYPE_OF(0);
}

const char *op_variable_name(const op_def *op, int variable)
{
    if (!is_of_operand(variable))
        return op->variables[variable].name;
    bool is_type = is_operand_type(variable);
    int operand = is_type ? variable - OP_TYPE_OF(0) : (variable - OP_OFFSET(0)) / 2;
    if (!op->operands[operand].name || (is_type && !op_has_type_variable(op, operand)))
        return NULL;
    const char *place = variable == OP_OFFSET(operand) ? "offset" : "stride";
    char name[64];
    g_snprintf(name, sizeof name, "%s_%s", op->operands[operand].name, is_type ? "type" : place);
    return g_intern_string(name);
}

static int own_variable(const op_def *op, const char *name)
{
    for (int v = 0; v < OP_MAX_VARIABLES && op->variables[v].name; v++)
        if (name[0] == op->variables[v].name[0] && g_str_equal(name, op->variables[v].name))
            return v;
    return -1;
}

/* What OPERAND_type means, or -1. */
static int type_variable_of(const op_def *op, int operand)
{
    if (op_has_type_variable(op, operand))
        return OP_TYPE_OF(operand);
    return op->operands[operand].type ? own_variable(op, op->operands[operand].type) : -1;
}

/* Runs for every name of every expression, so it builds no string. */
static int variable_index(const op_def *op, const char *name)
{
    int own = own_variable(op, name);
    for (int o = 0; own < 0 && o < OP_MAX_OPERANDS && op->operands[o].name; o++) {
        const char *rest = after(name, op->operands[o].name);
        if (rest && (g_str_equal(rest, "_offset") || g_str_equal(rest, "_stride")))
            return rest[1] == 'o' ? OP_OFFSET(o) : OP_STRIDE(o);
        if (rest && g_str_equal(rest, "_type"))
            return type_variable_of(op, o);
    }
    return own;
}

int op_find_variable(const op_def *op, const char *name, GError **error)
{
    int variable = variable_index(op, name);
    if (variable >= 0 || !error)
        return variable;
    const char *names[OP_ALL_VARIABLES + 1] = {0}, **end = names;
    for (int v = 0; v < OP_ALL_VARIABLES; v++)
        if (op_variable_name(op, v))
            *end++ = op_variable_name(op, v);
    g_autofree char *what = g_strdup_printf("%s variable", op->name);
    text_unknown(what, name, names, error);
    return -1;
}

uint64_t op_all_variables(const op_def *op)
{
    return ((1ULL << op_count_variables(op)) - 1) | ((1ULL << 2 * op_count_operands(op)) - 1) << OP_MAX_VARIABLES;
}

bool op_is_optional(const op_def *op, int variable)
{
    return is_of_operand(variable) || op->variables[variable].plain || op->variables[variable].plain_real;
}

op_variable_kind op_kind_of(const op_def *op, int variable)
{
    if (!is_of_operand(variable))
        return op->variables[variable].kind;
    return is_operand_type(variable) ? OP_TYPE : OP_SIZE;
}

int op_variable_behind(const op_def *op, const char *name)
{
    for (int v = 0; v < OP_MAX_VARIABLES && op->variables[v].name; v++) {
        const char *rest = op->variables[v].kind == OP_TYPE ? after(name, op->variables[v].name) : NULL;
        if (rest && (g_str_equal(rest, "_block") || g_str_equal(rest, "_bytes")))
            return v;
    }
    for (int o = 0; o < OP_MAX_OPERANDS && op->operands[o].name; o++) {
        const char *rest = after(name, op->operands[o].name);
        if (rest && (g_str_equal(rest, "_type_block") || g_str_equal(rest, "_type_bytes")))
            return type_variable_of(op, o);
    }
    return variable_index(op, name);
}

static bool lookup(const void *context, const char *name, int64_t *value, GError **error)
{
    const op_shape *shape = context;
    int variable = variable_index(shape->op, name);
    if (variable >= 0) {
        *value = shape->value[variable];
        return true;
    }
    int type_variable = op_variable_behind(shape->op, name);
    if (type_variable >= 0) {
        const ref_format *format = &ref_formats[CLAMP(shape->value[type_variable], 0, REF_TYPE_COUNT - 1)];
        *value = (int64_t)(g_str_has_suffix(name, "_block") ? format->block_values : format->block_bytes);
        return true;
    }
    *value = text_choose("type", name, ref_type_names, NULL);
    if (*value < 0)
        op_find_variable(shape->op, name, error);
    return *value >= 0;
}

static bool lookup_real(const void *context, const char *name, double *value)
{
    const op_shape *shape = context;
    int variable = variable_index(shape->op, name);
    if (variable < 0 || op_kind_of(shape->op, variable) != OP_REAL)
        return false;
    *value = op_real(shape, variable);
    return true;
}

expr_scope op_shape_scope(const op_shape *shape)
{
    return (expr_scope){.lookup = lookup, .context = shape};
}

expr_scope op_shape_real_scope(const op_shape *shape)
{
    return (expr_scope){.lookup = lookup, .lookup_real = lookup_real, .context = shape};
}

void op_shape_set(op_shape *shape, int variable, int64_t value)
{
    shape->value[variable] = value;
    shape->given |= 1ULL << variable;
}

static int64_t bits_of(double real)
{
    uint32_t bits = 0;
    ref_store(REF_F32, &bits, 0, real);
    return bits;
}

void op_shape_set_real(op_shape *shape, int variable, double value)
{
    op_shape_set(shape, variable, bits_of(value));
}

/* One of the op's own expressions, which cannot fail once the shape is finished. */
static int64_t eval(const op_shape *shape, const char *text, int64_t absent)
{
    int64_t value = absent;
    if (text && !expr_eval(text, op_shape_scope(shape), &value, NULL))
        return INT64_MAX;
    return value;
}

/* A variable that was not given takes its plain form, and one that equals it no longer counts as given. */
static void settle(op_shape *shape, int variable, int64_t plain)
{
    if (!(shape->given >> variable & 1) || shape->value[variable] == plain) {
        shape->given &= ~(1ULL << variable);
        shape->value[variable] = plain;
    }
}

bool op_shape_settle(op_shape *shape, GError **error)
{
    const op_def *op = shape->op;
    for (int v = 0; v < OP_MAX_VARIABLES && op->variables[v].name; v++) {
        const op_variable *variable = &op->variables[v];
        if (variable->plain_real)
            settle(shape, v, bits_of(variable->plain_real(shape)));
        else if (variable->plain)
            settle(shape, v,
                   variable->kind == OP_REAL ? bits_of(g_ascii_strtod(variable->plain, NULL))
                                             : eval(shape, variable->plain, 0));
        else if (!(shape->given >> v & 1))
            return fail(error, ERROR_INPUT, "%s needs a value for %s", op->name, variable->name);
    }
    for (int o = 0; o < OP_MAX_OPERANDS && op->operands[o].name; o++) {
        int64_t type = eval(shape, op->operands[o].type, REF_F32);
        size_t block = ref_formats[CLAMP(type, 0, REF_TYPE_COUNT - 1)].block_values;
        settle(shape, OP_TYPE_OF(o), type);
        settle(shape, OP_OFFSET(o), 0);
        settle(shape, OP_STRIDE(o), eval(shape, op->operands[o].cols, 1) / (int64_t)block);
    }
    return true;
}

bool op_shape_check_variable(const op_shape *shape, int index, GError **error)
{
    int64_t value = shape->value[index];
    if (op_kind_of(shape->op, index) == OP_TYPE)
        return (value >= 0 && value < REF_TYPE_COUNT && op_types_of(shape->op, index) >> value & 1) ||
               fail(error, ERROR_INPUT, "%s takes no %s of %s", shape->op->name, op_variable_name(shape->op, index),
                    ref_type_names[CLAMP(value, 0, REF_TYPE_COUNT - 1)]);
    if (is_of_operand(index))
        return value >= 0 || fail(error, ERROR_INPUT, "%s is negative", op_variable_name(shape->op, index));
    const op_variable *v = &shape->op->variables[index];
    if (v->kind == OP_REAL)
        return isfinite(op_real(shape, index)) || fail(error, ERROR_INPUT, "%s is too large for an f32", v->name);
    int64_t high = v->kind == OP_CHOICE ? v->high : OP_LARGEST_SIZE;
    if (value < v->low || value > high)
        return fail(error, ERROR_INPUT, "%s must be from %" G_GINT64_FORMAT " to %" G_GINT64_FORMAT, v->name, v->low,
                    high);
    if (v->step && value % v->step)
        return fail(error, ERROR_INPUT, "%s must be a multiple of %" G_GINT64_FORMAT, v->name, v->step);
    return true;
}

static ref_type type_of(const op_shape *shape, int operand)
{
    if (shape->given >> OP_TYPE_OF(operand) & 1)
        return (ref_type)shape->value[OP_TYPE_OF(operand)];
    return (ref_type)eval(shape, shape->op->operands[operand].type, REF_F32);
}

static bool check_operand(const op_shape *shape, int index, GError **error)
{
    if (shape->given >> OP_TYPE_OF(index) & 1 && !op_shape_check_variable(shape, OP_TYPE_OF(index), error))
        return false;
    const op_operand *operand = &shape->op->operands[index];
    const ref_format *format = &ref_formats[type_of(shape, index)];
    int64_t blocks = eval(shape, operand->cols, 1) / (int64_t)format->block_values;
    int64_t stride = shape->value[OP_STRIDE(index)];
    if (stride < blocks)
        return fail(error, ERROR_INPUT, "%s_stride must be at least %" G_GINT64_FORMAT, operand->name, blocks);
    double bytes = (double)eval(shape, operand->rows, 1) * (double)stride * (double)format->block_bytes;
    return (bytes < 0x1p62 && stride < 1LL << 52) ||
           fail(error, ERROR_INPUT, "%s would need %s", operand->name, text_bytes(bytes).text);
}

bool op_shape_meets(const op_shape *shape, const char *condition)
{
    int64_t holds = 0;
    return expr_eval(condition, op_shape_real_scope(shape), &holds, NULL) && holds;
}

bool op_shape_finish(op_shape *shape, GError **error)
{
    const op_def *op = shape->op;
    if (!op_shape_settle(shape, error))
        return false;
    for (int v = 0; v < OP_MAX_VARIABLES && op->variables[v].name; v++)
        if (!op_shape_check_variable(shape, v, error))
            return false;
    if (op->where && !op_shape_meets(shape, op->where))
        return fail(error, ERROR_INPUT, "%s needs %s", op->name, op->where);
    for (int o = 0; o < OP_MAX_OPERANDS && op->operands[o].name; o++)
        if (!check_operand(shape, o, error))
            return false;
    return true;
}

op_extent op_shape_extent(const op_shape *shape, int operand)
{
    const op_operand *o = &shape->op->operands[operand];
    op_extent extent = {
        .type = type_of(shape, operand),
        .rows = (uint64_t)eval(shape, o->rows, 1),
        .cols = (uint64_t)eval(shape, o->cols, 1),
    };
    extent.row_bytes = ref_bytes(extent.type, extent.cols);
    extent.stride_bytes = (uint64_t)shape->value[OP_STRIDE(operand)] * ref_formats[extent.type].block_bytes;
    extent.offset_bytes = (uint64_t)shape->value[OP_OFFSET(operand)] * ref_formats[extent.type].block_bytes;
    return extent;
}

bool op_shape_reads(const op_shape *shape, int operand)
{
    const op_operand *o = &shape->op->operands[operand];
    return o->role == OP_IN || (o->role == OP_IN_OUT && eval(shape, o->reads, 1));
}

uint64_t op_extent_end(const op_extent *extent)
{
    return extent->offset_bytes + (extent->rows ? (extent->rows - 1) * extent->stride_bytes + extent->row_bytes : 0);
}

double op_shape_flops(const op_shape *shape)
{
    return (double)eval(shape, shape->op->flops, 0);
}

double op_shape_bytes(const op_shape *shape)
{
    if (shape->op->bytes)
        return (double)eval(shape, shape->op->bytes, 0);
    double bytes = 0;
    for (int o = 0; o < OP_MAX_OPERANDS && shape->op->operands[o].name; o++) {
        op_extent extent = op_shape_extent(shape, o);
        int passes = op_shape_reads(shape, o) + (shape->op->operands[o].role != OP_IN);
        bytes += passes * (double)extent.rows * (double)extent.row_bytes;
    }
    return bytes;
}

uint64_t op_shape_length(const op_shape *shape)
{
    return (uint64_t)eval(shape, shape->op->length ? shape->op->length : shape->op->operands[0].cols, 1);
}
