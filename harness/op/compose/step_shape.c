/* A step in one shape of its op, and whether it fits its arguments and results there. */
#include "op/compose/composition.h"
#include "op/compose/traits.h"
#include "op/pick.h"
#include "op/shape.h"

/* Formulas are compared by their values in this many random shapes. A run checks its own shape again. */
enum { PROBES = 32 };

bool compose_step_is_there(const compose_step *step, const op_shape *whole)
{
    return !step->when || formula_value(step->when, whole) != 0;
}

bool compose_step_runs(const compose_step *step, const op_shape *whole)
{
    return compose_step_is_there(step, whole) && (!step->condition || formula_value(step->condition, whole) != 0);
}

op_extent compose_value_extent(const compose_value *value, const op_shape *whole)
{
    op_extent extent = {
        .type = value->type ? (ref_type)formula_value(value->type, whole) : REF_F32,
        .rows = (uint64_t)formula_value(value->rows, whole),
        .cols = (uint64_t)formula_value(value->cols, whole),
    };
    if (value->operand != NONE)
        extent.type = op_shape_extent(whole, value->operand).type;
    return extent;
}

/* One side of a comparison, as the file has it and in this shape. */
typedef struct {
    const char *name, *rows, *cols;
    op_extent extent;
} side;

static bool side_of_argument(const op_composition *c, const compose_argument *argument, const op_shape *whole, side *s,
                             GError **error)
{
    const compose_value *value = &c->values[argument->value];
    *s = (side){.name = value->name, .rows = value->rows, .cols = value->cols};
    s->extent = compose_value_extent(value, whole);
    if (!argument->from)
        return true;
    int64_t from = formula_value(argument->from, whole), to = formula_value(argument->to, whole);
    if (from < 0 || to <= from || (uint64_t)to > s->extent.cols)
        return fail(error, ERROR_INPUT, "%s has %s columns, so it has no [%s:%s]", value->name, value->cols,
                    argument->from, argument->to);
    s->cols = formula_format("%s:%s", argument->from, argument->to);
    s->extent.cols = (uint64_t)(to - from);
    return true;
}

static bool is_float(ref_type type)
{
    return OP_FLOAT_TYPES >> type & 1;
}

/* Rows may be cut into shorter ones, or joined, as those of a token are into heads. */
static bool check_match(const side *given, const side *wanted, bool packed, GError **error)
{
    const op_extent *a = &given->extent, *b = &wanted->extent;
    bool same_count = a->rows * a->cols == b->rows * b->cols;
    if (!same_count || (a->cols != b->cols && (packed || !a->cols || (a->cols % b->cols && b->cols % a->cols))))
        return fail(error, ERROR_INPUT, "the shapes do not match: %s is [%s][%s], and %s is [%s][%s]", given->name,
                    given->rows, given->cols, wanted->name, wanted->rows, wanted->cols);
    return a->type == b->type || (!packed && is_float(a->type) && is_float(b->type)) ||
           fail(error, ERROR_INPUT, "the types do not match: %s is %s, and %s is %s", given->name,
                ref_type_names[a->type], wanted->name, ref_type_names[b->type]);
}

static bool check_operand(const op_composition *c, const compose_step *step, int o, const op_shape *whole,
                          const op_shape *shape, GError **error)
{
    const op_operand *operand = &step->part->operands[o];
    side given, wanted = {.extent = op_shape_extent(shape, o)};
    if (wanted.extent.rows * wanted.extent.cols == 0 && operand->role == OP_IN)
        return true;
    if (step->in[o].value == NONE && op_shape_reads(shape, o) && !operand->dispensable)
        return fail(error, ERROR_INPUT,
                    operand->role == OP_IN ? "%s needs an argument for %s"
                                           : "%s updates its %s, which must be an output",
                    step->part->name, operand->name);
    const compose_argument argument = operand->role == OP_IN ? step->in[o] : (compose_argument){.value = step->out[o]};
    if (argument.value == NONE)
        return true;
    if (!side_of_argument(c, &argument, whole, &given, error))
        return false;
    if (check_match(&given, &wanted, operand->packed, NULL))
        return true;
    wanted.name = formula_format("%s of %s", operand->name, step->part->name);
    wanted.rows = formula_of(step, operand->rows, "1");
    wanted.cols = formula_of(step, operand->cols, "1");
    return check_match(&given, &wanted, operand->packed, error);
}

static bool check_skipped(const op_composition *c, const compose_step *step, const op_shape *whole, GError **error)
{
    side first, result;
    const compose_argument out = {.value = step->out[compose_first_output(step->part)]};
    return side_of_argument(c, &step->in[compose_first_input(step->part)], whole, &first, error) &&
           side_of_argument(c, &out, whole, &result, error) && check_match(&first, &result, false, error);
}

/* A part sees the type of an input that it takes as it is, since a table's type is part of what the table means. */
static void pass_types_on(const op_composition *c, const compose_step *step, const op_shape *whole, op_shape *shape)
{
    for (int o = 0; o < (int)op_count_operands(step->part); o++) {
        const compose_value *value = step->in[o].value == NONE ? NULL : &c->values[step->in[o].value];
        if (value && value->step == NONE && step->part->operands[o].role == OP_IN &&
            op_has_type_variable(step->part, o) && op_given_rounding(whole, value->operand))
            op_shape_set(shape, OP_TYPE_OF(o), whole->value[OP_TYPE_OF(value->operand)]);
    }
}

static bool make_shape(const op_composition *c, const compose_step *step, const op_shape *whole, op_shape *shape,
                       GError **error)
{
    *shape = (op_shape){.op = step->part};
    if (!compose_step_runs(step, whole))
        return !compose_step_is_there(step, whole) || check_skipped(c, step, whole, error);
    for (int v = 0; v < OP_MAX_VARIABLES; v++) {
        const char *formula = step->variable[v];
        if (formula && step->part->variables[v].kind == OP_REAL && !formula_is_name(formula))
            op_shape_set_real(shape, v, g_ascii_strtod(formula, NULL));
        else if (formula)
            op_shape_set(shape, v, formula_value(formula, whole));
    }
    pass_types_on(c, step, whole, shape);
    if (!op_shape_finish(shape, error))
        return false;
    for (int o = 0; o < (int)op_count_operands(step->part); o++)
        if (!check_operand(c, step, o, whole, shape, error))
            return false;
    return true;
}

bool compose_step_shape(const op_composition *c, const compose_step *step, const op_shape *whole, op_shape *shape,
                        GError **error)
{
    g_autoptr(GError) cause = NULL;
    if (make_shape(c, step, whole, shape, &cause))
        return true;
    g_autofree char *text = op_shape_text(whole, ',');
    return fail_in(c, step->line, error, "%s (at %s)", cause->message, text);
}

bool compose_check_shape(const op_composition *c, const op_shape *whole, GError **error)
{
    op_shape shape;
    for (int s = 0; s < c->n_steps; s++)
        if (!compose_step_shape(c, &c->steps[s], whole, &shape, error))
            return false;
    return true;
}

bool compose_quantises(const op_shape *shape)
{
    const op_composition *c = shape->op->composition;
    for (int s = 0; c && s < c->n_steps; s++) {
        op_shape own;
        if (compose_step_runs(&c->steps[s], shape) && compose_step_shape(c, &c->steps[s], shape, &own, NULL) &&
            compose_quantises(&own))
            return true;
    }
    return compose_traits_of(shape->op)->quantises;
}

bool compose_probe(const op_composition *c, GError **error)
{
    const op_contract any = {
        .op = &c->op, .named = (1ULL << op_count_variables(&c->op)) - 1, .named_types = UINT32_MAX};
    rng r = rng_stream(0, "probes");
    for (int i = 0; i < PROBES; i++) {
        op_shape shape;
        if (!op_pick_shape(&(op_picker){.contract = &any, .budget = G_MAXDOUBLE}, &r, &shape))
            return i > 0 || fail_in(c, c->line, error, "no shape was found that suits all the steps%s%s",
                                    c->op.where ? ", which need " : "", c->op.where ? c->op.where : "");
        if (!compose_check_shape(c, &shape, error))
            return false;
    }
    return true;
}
