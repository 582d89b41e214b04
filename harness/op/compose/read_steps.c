/* The section [steps], whose lines are RESULT, ... = OP(ARGUMENT, ..., NAME = VALUE, ...) if CONDITION else OP(...). */
#include <string.h>

#include "base/text.h"
#include "op/compose/composition.h"
#include "op/shape.h"

static int next_operand(const op_def *part, int after, bool input)
{
    for (int o = after + 1; o < (int)op_count_operands(part); o++)
        if ((part->operands[o].role == OP_IN) == input)
            return o;
    return NONE;
}

int compose_first_input(const op_def *part)
{
    return next_operand(part, NONE, true);
}

int compose_first_output(const op_def *part)
{
    return next_operand(part, NONE, false);
}

int compose_count_uses(const op_composition *c, int value)
{
    int uses = 0;
    for (int s = 0; s < c->n_steps; s++)
        for (int o = 0; o < OP_MAX_OPERANDS; o++)
            uses += c->steps[s].in[o].value == value;
    return uses;
}

static int add_value(op_composition *c, const char *name, int line, int operand, GError **error)
{
    if (c->n_values == MAX_VALUES) {
        error_set(error, ERROR_INPUT, "an op may have %d operands and intermediates", MAX_VALUES);
        return NONE;
    }
    c->values[c->n_values] =
        (compose_value){.name = g_intern_string(name), .line = line, .operand = operand, .step = NONE, .site = NONE};
    return c->n_values++;
}

static bool is_output(const op_composition *c, int value)
{
    return c->values[value].operand != NONE && c->op.operands[c->values[value].operand].role != OP_IN;
}

/* What an output held beforehand. */
static int old_value(op_composition *c, int output, GError **error)
{
    const compose_value *of = &c->values[output];
    if (!is_output(c, output)) {
        error_set(error, ERROR_INPUT, "only an output has old contents, and %s is none", of->name);
        return NONE;
    }
    const char *name = formula_format("old(%s)", of->name);
    int value = compose_find_value(c, name);
    return value != NONE ? value : add_value(c, name, of->line, of->operand, error);
}

static int known_value(const op_composition *c, const char *name, GError **error)
{
    const char *names[MAX_VALUES + 1] = {0};
    for (int v = 0; v < c->n_values; v++)
        names[v] = c->values[v].name;
    int value = compose_find_value(c, name);
    if (value == NONE)
        text_unknown("operand or intermediate", name, names, error);
    return value;
}

/* NAME, old(NAME), or either with [FROM:TO]. */
static bool read_argument(op_composition *c, char *text, compose_argument *argument, GError **error)
{
    char *bracket = strchr(text, '[');
    if (bracket) {
        bool closed = g_str_has_suffix(text, "]");
        text[strlen(text) - 1] = '\0';
        *bracket = '\0';
        g_auto(GStrv) ends = expr_split(closed ? bracket + 1 : "", ":");
        if (g_strv_length(ends) != 2 || !*ends[0] || !*ends[1])
            return fail(error, ERROR_INPUT, "some columns of %s are written %s[FROM:TO]", text, text);
        argument->from = g_intern_string(ends[0]);
        argument->to = g_intern_string(ends[1]);
    }
    bool old = g_str_has_prefix(g_strchomp(text), "old(") && g_str_has_suffix(text, ")");
    if (old)
        text[strlen(text) - 1] = '\0';
    argument->value = known_value(c, old ? g_strstrip(text + strlen("old(")) : text, error);
    if (old && argument->value != NONE)
        argument->value = old_value(c, argument->value, error);
    return argument->value != NONE;
}

static bool read_named(op_composition *c, compose_step *step, const char *name, char *text, GError **error)
{
    const op_def *part = step->part;
    const char *names[OP_MAX_VARIABLES + OP_MAX_OPERANDS + 1] = {0};
    int n_variables = (int)op_count_variables(part);
    for (int v = 0; v < n_variables; v++)
        names[v] = part->variables[v].name;
    for (int o = 0; o < (int)op_count_operands(part); o++)
        names[n_variables + o] = part->operands[o].name;
    int index = text_choose(formula_format("%s operand or variable", part->name), name, names, error);
    int operand = index - n_variables;
    if (index < 0)
        return false;
    if (operand >= 0 && part->operands[operand].role != OP_IN)
        return fail(error, ERROR_INPUT, "%s is a result of %s, and results stand before the =", name, part->name);
    if (operand >= 0 ? step->in[operand].value != NONE : step->variable[index] != NULL)
        return fail(error, ERROR_INPUT, "%s is given twice", name);
    if (operand >= 0)
        return read_argument(c, text, &step->in[operand], error);
    step->variable[index] = g_intern_string(text);
    return *text || fail(error, ERROR_INPUT, "%s has no value", name);
}

static bool read_arguments(op_composition *c, compose_step *step, const char *text, GError **error)
{
    g_auto(GStrv) items = expr_split(text, ",");
    int operand = NONE;
    for (char **item = items; *item; item++) {
        char *equals = *item + strspn(*item, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_ \t");
        if (*equals == '=') {
            *equals = '\0';
            if (!read_named(c, step, g_strchomp(*item), g_strchug(equals + 1), error))
                return false;
            continue;
        }
        do
            operand = next_operand(step->part, operand, true);
        while (operand != NONE && step->in[operand].value != NONE);
        if (operand == NONE)
            return fail(error, ERROR_INPUT, "%s has no input left for '%s'", step->part->name, *item);
        if (!read_argument(c, *item, &step->in[operand], error))
            return false;
    }
    return true;
}

/* A part that updates its result gets the old contents of that output. */
static bool add_old_results(op_composition *c, compose_step *step, GError **error)
{
    for (int o = 0; o < OP_MAX_OPERANDS; o++)
        if (step->part->operands[o].role == OP_IN_OUT && step->out[o] != NONE && is_output(c, step->out[o])) {
            step->in[o].value = old_value(c, step->out[o], error);
            if (step->in[o].value == NONE)
                return false;
        }
    return true;
}

static const char *closing_parenthesis(const char *at)
{
    for (int depth = 0; at && *at; at++) {
        depth += (*at == '(') - (*at == ')');
        if (depth == 0)
            return at;
    }
    return NULL;
}

/* The condition of the step before an `else` chooses between the two. */
static bool read_choice(compose_step *first, compose_step *second, GError **error)
{
    if (!first->condition || second->condition)
        return fail(error, ERROR_INPUT, "a choice is written RESULT = OP(ARGUMENTS) if CONDITION else OP(ARGUMENTS)");
    first->when = g_steal_pointer(&first->condition);
    second->when = formula_not(first->when);
    return true;
}

static bool read_call(op_composition *c, compose_step *step, const char *call, GError **error)
{
    const char *open = strchr(call, '('), *close = closing_parenthesis(open);
    g_autofree char *arguments = g_strndup(open + 1, close - open - 1), *rest = g_strstrip(g_strdup(close + 1));
    if (*rest && !g_str_has_prefix(rest, "if "))
        return fail(error, ERROR_INPUT, "only 'if CONDITION' may follow a step, not '%s'", rest);
    step->condition = *rest ? g_intern_string(g_strchug(rest + strlen("if "))) : NULL;
    if (!read_arguments(c, step, arguments, error) || !add_old_results(c, step, error))
        return false;
    return !step->follows_else || read_choice(step - 1, step, error);
}

static bool check_optional(const compose_step *step, GError **error)
{
    int in = compose_first_input(step->part), out = compose_first_output(step->part);
    bool hands_on = in != NONE && step->in[in].value != NONE && !step->part->operands[in].packed &&
                    next_operand(step->part, out, false) == NONE;
    return !step->condition || hands_on ||
           fail(error, ERROR_INPUT,
                "%s cannot be optional: it must have one result, for which its first argument "
                "can stand",
                step->part->name);
}

static bool read_result(op_composition *c, int s, int operand, const char *name, GError **error)
{
    int value = compose_find_value(c, name);
    if (value == NONE) {
        if (!compose_check_name(c, "an intermediate", name, error))
            return false;
        value = add_value(c, name, c->steps[s].line, NONE, error);
        if (value == NONE)
            return false;
    } else if (c->values[value].step != NONE && !c->steps[s].follows_else) {
        return fail(error, ERROR_INPUT, "the step on line %d gives %s already", c->steps[c->values[value].step].line,
                    name);
    } else if (c->values[value].operand != NONE && !is_output(c, value)) {
        return fail(error, ERROR_INPUT, "%s is an input, so no step can give it", name);
    }
    c->values[value].step = s;
    c->steps[s].out[operand] = value;
    return true;
}

/* The part and the results, which the arguments of any step may then name. */
static bool begin_step(op_composition *c, const ini_entry *entry, const char *call, bool follows_else, GError **error)
{
    const char *open = strchr(call, '(');
    if (!closing_parenthesis(open))
        return fail(error, ERROR_INPUT, "a step is written RESULT = OP(ARGUMENTS), not '%s'", call);
    if (c->n_steps == MAX_STEPS)
        return fail(error, ERROR_INPUT, "an op may have %d steps", MAX_STEPS);
    g_autofree char *name = g_strstrip(g_strndup(call, open - call));
    compose_step *step = &c->steps[c->n_steps];
    *step = (compose_step){.part = compose_find_part(c, name, error),
                           .written = g_intern_string(name),
                           .line = entry->line,
                           .follows_else = follows_else};
    if (!step->part)
        return false;
    for (int o = 0; o < OP_MAX_OPERANDS; o++)
        step->in[o].value = step->out[o] = NONE;
    g_auto(GStrv) results = ini_list(entry->key);
    int operand = NONE;
    for (char **result = results; *result; result++) {
        operand = next_operand(step->part, operand, false);
        if (operand == NONE)
            return fail(error, ERROR_INPUT, "%s has no result left for '%s'", step->part->name, *result);
        if (!read_result(c, c->n_steps, operand, *result, error))
            return false;
    }
    c->n_steps++;
    return true;
}

/* Begins the one or two steps of a line, and keeps the text of each in `calls`. */
static bool begin_line(op_composition *c, const ini_entry *entry, const char **calls, GError **error)
{
    g_auto(GStrv) sides = expr_split(entry->value, " else ");
    guint count = g_strv_length(sides);
    if (count > 2)
        return fail(error, ERROR_INPUT, "a line may have one 'else'");
    for (guint side = 0; side < MAX(count, 1); side++) {
        const char *call = g_intern_string(count ? sides[side] : "");
        if (!begin_step(c, entry, call, side > 0, error))
            return false;
        calls[c->n_steps - 1] = call;
    }
    return true;
}

static bool check_all_used(const op_composition *c, GError **error)
{
    for (const compose_step *step = c->steps; step < c->steps + c->n_steps; step++) {
        bool used = false;
        for (int o = 0; o < OP_MAX_OPERANDS; o++)
            used |= step->out[o] != NONE && (is_output(c, step->out[o]) || compose_is_consumed(c, step->out[o]));
        if (!used)
            return fail_in(c, step->line, error, "this step is unused: %s is no output, and no step takes it",
                           c->values[step->out[compose_first_output(step->part)]].name);
    }
    for (int o = 0; o < (int)op_count_operands(&c->op); o++) {
        const compose_value *v = &c->values[o];
        if (is_output(c, o) ? v->step == NONE : !compose_is_consumed(c, o))
            return fail_in(c, v->line, error, "no step %s %s", is_output(c, o) ? "gives" : "takes", v->name);
    }
    return true;
}

bool compose_read_steps(op_composition *c, const ini_section *section, GError **error)
{
    const ini_entry *entries = (const ini_entry *)section->entries->data;
    const char *calls[MAX_STEPS] = {0};
    for (guint i = 0; i < section->entries->len; i++)
        if (!begin_line(c, &entries[i], calls, error))
            return compose_blame(c, entries[i].line, error);
    for (int s = 0; s < c->n_steps; s++)
        if (!read_call(c, &c->steps[s], calls[s], error))
            return compose_blame(c, c->steps[s].line, error);
    for (int s = 0; s < c->n_steps; s++)
        if (!check_optional(&c->steps[s], error))
            return compose_blame(c, c->steps[s].line, error);
    return compose_sort_steps(c, error) && check_all_used(c, error);
}
