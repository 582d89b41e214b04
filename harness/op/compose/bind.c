/* Gives each variable of each step its formula, and each value its size and type. */
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "op/compose/composition.h"
#include "op/shape.h"

/* The variables that are kept free of optional ones, for the sizes that later steps need. */
enum { ROOM_FOR_SIZES = 4 };

static const char *const kind_names[] = {
    [OP_SIZE] = "a whole number", [OP_CHOICE] = "a whole number", [OP_TYPE] = "a type", [OP_REAL] = "a real number"};

static bool add_variable(op_composition *c, const char *name, op_variable like, GError **error)
{
    size_t index = op_count_variables(&c->op);
    if (index == OP_MAX_VARIABLES)
        return fail(error, ERROR_INPUT, "with %s the op would have more than %d variables", name, OP_MAX_VARIABLES);
    if (!compose_check_name(c, "a variable", name, error))
        return false;
    like.name = name;
    c->op.variables[index] = like;
    c->inherited_variables |= 1U << index;
    return true;
}

/* A default that follows from the part's other variables means nothing outside it. */
static bool inherit_variable(op_composition *c, const char *name, const op_variable *of_part, GError **error)
{
    op_variable like = *of_part;
    like.plain_real = NULL;
    if (like.plain && like.kind != OP_REAL && !formula_is_constant(like.plain, &(int64_t){0}))
        like.plain = NULL;
    return add_variable(c, name, like, error);
}

/* What the file wrote: a constant, a formula, or a new name, which becomes a variable like the part's. */
static bool bind_written(op_composition *c, compose_step *step, int v, GError **error)
{
    const op_variable *variable = &step->part->variables[v];
    const char *text = step->variable[v];
    int choice = variable->names ? text_choose("value", text, variable->names, NULL) : -1;
    if (choice >= 0)
        step->variable[v] = formula_format("%d", choice);
    if (choice >= 0 || compose_find_variable(&c->op, text) != NONE)
        return true;
    if (formula_is_name(text) && !formula_is_constant(text, &(int64_t){0}) && op_variable_behind(&c->op, text) < 0)
        return inherit_variable(c, text, variable, error);
    if (variable->kind == OP_REAL)
        return text_real(variable->name, text, &(double){0}, error);
    return variable->kind != OP_TYPE || text_choose("type", text, ref_type_names, error) >= 0;
}

static void infer(compose_step *step, const char *of_part, const char *known)
{
    /* Of "page_size ? ... : n_kv", the last is what holds in the plain form. */
    const char *otherwise = of_part ? g_strrstr(of_part, " : ") : NULL;
    int v = of_part ? compose_find_variable(step->part, otherwise ? otherwise + strlen(" : ") : of_part) : NONE;
    if (v != NONE && known && !step->variable[v])
        step->variable[v] = known;
}

static const char *columns_of(const op_composition *c, const compose_argument *argument)
{
    if (!argument->from)
        return c->values[argument->value].cols;
    if (g_str_equal(argument->from, "0"))
        return argument->to;
    return formula_format("%s - %s", formula_term(argument->to), formula_term(argument->from));
}

/* A variable that is the whole size or type of an operand follows from the value that is given for it. */
static void infer_from_values(const op_composition *c, compose_step *step)
{
    for (int o = 0; o < OP_MAX_OPERANDS; o++) {
        const op_operand *operand = &step->part->operands[o];
        const compose_argument given = operand->role == OP_IN ? step->in[o] : (compose_argument){.value = step->out[o]};
        if (given.value == NONE)
            continue;
        const compose_value *value = &c->values[given.value];
        bool is_computed = operand->role == OP_IN && value->step != NONE;
        infer(step, operand->rows, value->rows);
        infer(step, operand->cols, columns_of(c, &given));
        infer(step, operand->type, value->type || !is_computed ? value->type : g_intern_string("f32"));
    }
}

static const char *earlier_formula(const op_composition *c, const compose_step *step, const char *name)
{
    while (step-- > c->steps) {
        int v = compose_find_variable(step->part, name);
        if (v != NONE && step->variable[v])
            return step->variable[v];
    }
    return NULL;
}

/* The op's variable of the same name, or what an earlier step has under that name. Failing those it is a new variable,
 * if the part needs it or a kernel is likely to take it. */
static bool bind_by_name(op_composition *c, compose_step *step, int v, GError **error)
{
    const op_variable *variable = &step->part->variables[v];
    bool follows_another =
        variable->plain_real || (variable->plain && compose_find_variable(step->part, variable->plain) != NONE);
    bool is_offered = !c->lists_variables && (variable->kind == OP_REAL || variable->kind == OP_TYPE) &&
                      !follows_another && op_count_variables(&c->op) < OP_MAX_VARIABLES - ROOM_FOR_SIZES &&
                      compose_check_name(c, "", variable->name, NULL);
    if (compose_find_variable(&c->op, variable->name) == NONE) {
        step->variable[v] = op_is_optional(step->part, v) ? NULL : earlier_formula(c, step, variable->name);
        if (step->variable[v])
            return true;
        if (op_is_optional(step->part, v) && !is_offered)
            return true;
        if (!inherit_variable(c, variable->name, variable, error))
            return false;
    }
    step->variable[v] = g_intern_string(variable->name);
    return true;
}

static int64_t least_common_multiple(int64_t a, int64_t b)
{
    int64_t multiple = a;
    while (multiple % b)
        multiple += a;
    return multiple;
}

/* An inherited variable takes only what all its parts take, unless it is the type that chooses between two. */
static bool narrow_variable(op_composition *c, const compose_step *step, int v, GError **error)
{
    const op_variable *wanted = &step->part->variables[v];
    int index = step->variable[v] ? compose_find_variable(&c->op, step->variable[v]) : NONE;
    if (index == NONE)
        return true;
    op_variable *own = &c->op.variables[index];
    if (!g_str_equal(kind_names[own->kind], kind_names[wanted->kind]))
        return fail(error, ERROR_INPUT, "%s of %s is %s, but %s is %s", wanted->name, step->part->name,
                    kind_names[wanted->kind], own->name, kind_names[own->kind]);
    bool is_inherited = c->inherited_variables >> index & 1;
    own->on_request |= is_inherited || c->builtin ? wanted->on_request : 0;
    if (!is_inherited)
        return true;
    bool is_chosen_by_type = step->follows_else && strstr(step->when, own->name);
    own->types = is_chosen_by_type ? own->types | wanted->types : own->types & wanted->types;
    if (own->kind == OP_SIZE && wanted->kind == OP_SIZE) {
        int64_t multiple = least_common_multiple(MAX(own->step, 1), MAX(wanted->step, 1));
        own->step = multiple > 1 ? multiple : 0;
        own->low = (int64_t)round_up(MAX(own->low, wanted->low), multiple);
        own->high = MAX(MIN(own->high, wanted->high), own->low);
    }
    return own->kind != OP_TYPE || own->types ||
           fail(error, ERROR_INPUT, "%s takes none of the types of %s", step->part->name, own->name);
}

/* The first step that meets a value gives it whatever the file has left open. */
static void size_value(compose_value *value, const compose_step *step, const op_operand *operand)
{
    if (!value->type)
        value->type = formula_of(step, operand->type, NULL);
    if (!value->rows) {
        value->rows = formula_of(step, operand->rows, "1");
        value->cols = formula_of(step, operand->cols, "1");
    }
}

static bool size_values(op_composition *c, const compose_step *step, GError **error)
{
    for (int o = 0; o < OP_MAX_OPERANDS; o++) {
        const compose_argument *argument = &step->in[o];
        compose_value *value = argument->value == NONE ? NULL : &c->values[argument->value];
        if (value && argument->from && !value->rows && !c->values[MAX(value->operand, 0)].rows)
            return fail(error, ERROR_INPUT, "to take some columns of %s, give its size in [operands]", value->name);
        /* Old contents have the size of their output, and operands are the first values. */
        if (value && value->step == NONE)
            size_value(&c->values[value->operand], step, &step->part->operands[o]);
        if (step->out[o] != NONE)
            size_value(&c->values[step->out[o]], step, &step->part->operands[o]);
    }
    return true;
}

static void size_old_contents(op_composition *c)
{
    for (compose_value *value = c->values; value < c->values + c->n_values; value++)
        if (value->operand != NONE) {
            value->rows = c->values[value->operand].rows;
            value->cols = c->values[value->operand].cols;
            value->type = c->values[value->operand].type;
        }
}

static bool bind_step(op_composition *c, compose_step *step, GError **error)
{
    int count = (int)op_count_variables(step->part);
    for (int v = 0; v < count; v++)
        if (step->variable[v] && !bind_written(c, step, v, error))
            return false;
    size_old_contents(c);
    infer_from_values(c, step);
    for (int v = 0; v < count; v++) {
        /* A declared size may bring a new name too. */
        bool bound = step->variable[v] ? bind_written(c, step, v, error) : bind_by_name(c, step, v, error);
        if (!bound || !narrow_variable(c, step, v, error))
            return false;
    }
    const char *flag = compose_guard(step);
    if (flag && formula_is_name(flag) && compose_find_variable(&c->op, flag) == NONE &&
        !add_variable(c, flag, (op_variable){.kind = OP_CHOICE, .high = 1, .plain = "0"}, error))
        return false;
    return size_values(c, step, error);
}

/* Sizes and conditions depend on no real variable, nor on where an operand lies. */
static bool check_formula(const op_composition *c, const char *formula, GError **error)
{
    if (!formula)
        return true;
    for (int v = 0; v < OP_ALL_VARIABLES; v++) {
        const char *name = op_variable_name(&c->op, v);
        if (name && (v >= OP_MAX_VARIABLES || op_kind_of(&c->op, v) == OP_REAL) && formula_mentions(formula, name))
            return fail(error, ERROR_INPUT, "a size or a condition cannot depend on %s", name);
    }
    return formula_check(&c->op, formula, error);
}

static bool check_step(const op_composition *c, const compose_step *step, GError **error)
{
    for (int v = 0; v < OP_MAX_VARIABLES; v++)
        if (step->part->variables[v].kind != OP_REAL && !check_formula(c, step->variable[v], error))
            return false;
    for (int o = 0; o < OP_MAX_OPERANDS; o++)
        if (!check_formula(c, step->in[o].from, error) || !check_formula(c, step->in[o].to, error))
            return false;
    return check_formula(c, compose_guard(step), error);
}

static bool check_operand(const op_composition *c, const compose_value *value, GError **error)
{
    int variable = value->type ? compose_find_variable(&c->op, value->type) : NONE;
    if (variable != NONE && op_kind_of(&c->op, variable) != OP_TYPE)
        return fail(error, ERROR_INPUT, "%s is no type", value->type);
    if (value->type && variable == NONE && text_choose("type", value->type, ref_type_names, error) < 0)
        return false;
    return check_formula(c, value->rows, error) && check_formula(c, value->cols, error);
}

bool compose_bind(op_composition *c, GError **error)
{
    for (compose_step *step = c->steps; step < c->steps + c->n_steps; step++)
        if (!bind_step(c, step, error))
            return compose_blame(c, step->line, error);
    size_old_contents(c);
    for (const compose_step *step = c->steps; step < c->steps + c->n_steps; step++)
        if (!check_step(c, step, error))
            return compose_blame(c, step->line, error);
    for (const compose_value *value = c->values; value < c->values + op_count_operands(&c->op); value++)
        if (!check_operand(c, value, error))
            return compose_blame(c, value->line, error);
    return true;
}
