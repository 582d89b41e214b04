/* The fields of an op_def that follow from its steps. */
#include <string.h>

#include "op/compose/composition.h"
#include "op/compose/traits.h"
#include "op/shape.h"

/* When a step needs an argument: a formula, or NULL for always. */
static const char *need_of(const compose_step *step, int operand)
{
    const char *reads = formula_of(step, step->part->operands[operand].reads, NULL);
    int64_t always = 0;
    if (reads && formula_is_constant(reads, &always) && !always)
        return reads;
    return formula_both(operand == compose_first_input(step->part) ? step->when : compose_guard(step),
                        always ? NULL : reads);
}

/* When an output or a step that is there takes one of a step's results: a formula, or NULL for always. */
static const char *need_of_results(const op_composition *c, const compose_step *step)
{
    const char *any = "0";
    for (int r = 0; r < OP_MAX_OPERANDS; r++) {
        if (step->out[r] == NONE)
            continue;
        if (c->values[step->out[r]].operand != NONE)
            return NULL;
        for (const compose_step *later = step + 1; later < c->steps + c->n_steps; later++)
            for (int o = 0; o < OP_MAX_OPERANDS; o++)
                any = later->in[o].value == step->out[r] ? formula_either(any, later->when) : any;
    }
    return any;
}

/* A step that only feeds one side of an `else` goes with that side. */
static void derive_presence(op_composition *c)
{
    for (compose_step *step = c->steps + c->n_steps; step-- > c->steps;) {
        const char *need = need_of_results(c, step);
        step->when = need == step->when ? need : formula_both(need, step->when);
    }
}

/* When any step needs what an operand holds at the start: a formula, or NULL for always. */
static const char *need_of_operand(const op_composition *c, int operand)
{
    const char *any = "0";
    for (const compose_step *step = c->steps; step < c->steps + c->n_steps; step++)
        for (int o = 0; o < OP_MAX_OPERANDS; o++) {
            const compose_value *value = step->in[o].value == NONE ? NULL : &c->values[step->in[o].value];
            if (value && value->step == NONE && value->operand == operand)
                any = formula_either(any, need_of(step, o));
        }
    return any;
}

static bool is_flag(const op_def *op, const char *formula)
{
    int v = compose_find_variable(op, formula);
    return v != NONE && op->variables[v].kind == OP_CHOICE && op->variables[v].high == 1;
}

static void derive_operand(op_composition *c, int index)
{
    op_operand *operand = &c->op.operands[index];
    const compose_value *value = &c->values[index];
    const char *need = need_of_operand(c, index);
    operand->rows = g_str_equal(value->rows, "1") ? NULL : value->rows;
    operand->cols = value->cols;
    operand->type = value->type;
    if (operand->role == OP_IN && need) {
        operand->rows = !operand->rows && is_flag(&c->op, need)
                            ? need
                            : formula_format("%s ? %s : 0", formula_term(need), formula_term(value->rows));
    } else if (operand->role == OP_OUT && g_strcmp0(need, "0") != 0) {
        operand->role = OP_IN_OUT;
        operand->reads = need;
    }
}

/* Weights stay packed, and a reference takes a mask or a table at its word, so no step can compute them. */
static bool check_arguments(op_composition *c, const compose_step *step, uint32_t *unpacked, GError **error)
{
    for (int o = 0; o < OP_MAX_OPERANDS; o++) {
        const op_operand *wanted = &step->part->operands[o];
        if (step->in[o].value == NONE)
            continue;
        const compose_value *value = &c->values[step->in[o].value];
        op_operand *own = value->step == NONE ? &c->op.operands[value->operand] : NULL;
        bool is_given = wanted->packed || wanted->dispensable || g_str_equal(wanted->name, "mask");
        if (is_given && (!own || own->role != OP_IN || step->in[o].from))
            return fail(error, ERROR_INPUT, "%s of %s must be the whole of an input", wanted->name, step->part->name);
        if (!own)
            continue;
        own->packed |= wanted->packed;
        own->with_weights |= wanted->with_weights;
        *unpacked |= (uint32_t)!wanted->packed << value->operand;
        if (own->packed && *unpacked >> value->operand & 1)
            return fail(error, ERROR_INPUT, "%s is weights to one step and values to another", value->name);
        if (own->dispensable && !wanted->dispensable)
            return fail(error, ERROR_INPUT, "%s cannot do without %s", step->part->name, value->name);
        if (!own->doc && is_given)
            own->doc = wanted->doc;
    }
    return true;
}

/* Near ties leave the choice of an index open, and no bound can say which one a kernel took. */
static bool check_indices(const op_composition *c, const compose_step *step, GError **error)
{
    for (int o = 0; o < (int)op_count_operands(step->part); o++) {
        const op_operand *result = &step->part->operands[o];
        if (result->role != OP_IN && g_strcmp0(result->type, "i32") == 0 &&
            (step->out[o] == NONE || c->values[step->out[o]].operand == NONE))
            return fail(error, ERROR_INPUT, "%s of %s must be an output, since several values may be right for it",
                        result->name, step->part->name);
    }
    return true;
}

/* A default often meets its condition by itself, as in head_dim <= head_dim. */
static bool is_trivial(const char *condition)
{
    return g_regex_match_simple("^(\\w+) [<=>]= \\1$", condition, 0, 0) ||
           formula_is_constant(condition, &(int64_t){0});
}

static void require(GPtrArray *conditions, const compose_step *step, const char *condition)
{
    if (is_trivial(condition) || g_ptr_array_find(conditions, condition, NULL))
        return;
    g_auto(GStrv) choices = expr_split(condition, "||"), branches = expr_split(condition, "?");
    if (step && compose_guard(step))
        condition = formula_format("(%s || %s)", formula_not(compose_guard(step)), formula_term(condition));
    else if (choices[1] || branches[1])
        condition = formula_term(condition);
    if (!g_ptr_array_find(conditions, condition, NULL))
        g_ptr_array_add(conditions, (char *)condition);
}

/* A real that is no variable of the op is a constant, which the step's own shape is checked for. */
static bool depends_on_real_constant(const op_def *op, const compose_step *step, const char *text)
{
    for (int v = 0; v < (int)op_count_variables(step->part); v++)
        if (step->part->variables[v].kind == OP_REAL && formula_mentions(text, step->part->variables[v].name) &&
            (!step->variable[v] || compose_find_variable(op, step->variable[v]) == NONE))
            return true;
    return false;
}

static void require_all(GPtrArray *conditions, const op_def *op, const compose_step *step, const char *where)
{
    g_auto(GStrv) parts = expr_split(where, "&&"), choices = expr_split(where, "||"), branches = expr_split(where, "?");
    char *whole[] = {(char *)where, NULL};
    for (char **part = parts[0] && (choices[1] || branches[1]) ? whole : parts; *part; part++)
        if (!step)
            require(conditions, NULL, g_intern_string(*part));
        else if (!depends_on_real_constant(op, step, *part))
            require(conditions, step, formula_of(step, *part, NULL));
}

/* What the part asks of a size, where the op's variable does not promise it. */
static void require_size(GPtrArray *conditions, const op_def *op, const compose_step *step, int v)
{
    const op_variable *wanted = &step->part->variables[v];
    if (!step->variable[v] || wanted->kind != OP_SIZE)
        return;
    int index = compose_find_variable(op, step->variable[v]);
    const op_variable *own = index == NONE ? NULL : &op->variables[index];
    const char *size = formula_term(step->variable[v]);
    if (wanted->step > 1 && (!own || MAX(own->step, 1) % wanted->step))
        require(conditions, step, formula_format("%s %% %" G_GINT64_FORMAT " == 0", size, wanted->step));
    if (own ? own->low < wanted->low : strpbrk(size, "-/%>") != NULL)
        require(conditions, step, formula_format("%s >= %" G_GINT64_FORMAT, size, wanted->low));
}

static void derive_where(op_composition *c)
{
    g_autoptr(GPtrArray) conditions = g_ptr_array_new();
    require_all(conditions, &c->op, NULL, c->op.where ? c->op.where : "");
    for (const compose_step *step = c->steps; step < c->steps + c->n_steps; step++) {
        require_all(conditions, &c->op, step, step->part->where ? step->part->where : "");
        for (int v = 0; v < OP_MAX_VARIABLES; v++)
            require_size(conditions, &c->op, step, v);
    }
    for (guint i = 0; i < conditions->len; i++)
        c->op.where = i ? formula_format("%s && %s", c->op.where, (char *)conditions->pdata[i]) : conditions->pdata[0];
}

static const char *sum_of_flops(const op_composition *c)
{
    const char *sum = "0";
    for (const compose_step *step = c->steps; step < c->steps + c->n_steps; step++) {
        const char *own = formula_term(formula_of(step, step->part->flops, "0"));
        if (compose_guard(step))
            own = formula_format("(%s ? %s : 0)", formula_term(compose_guard(step)), own);
        sum = formula_format("%s + %s", sum, own);
    }
    return sum;
}

/* The length of the first sum of products, or else what the first step says. */
static const char *length_of(const op_composition *c)
{
    const compose_step *chosen = c->steps;
    for (int s = c->n_steps; s-- > 0;)
        for (size_t r = 0; r < op_count_recipes(c->steps[s].part); r++)
            chosen = c->steps[s].part->recipes[r].noise ? &c->steps[s] : chosen;
    return formula_of(chosen, chosen->part->length ? chosen->part->length : chosen->part->operands[0].cols, "1");
}

static bool step_splits(const compose_step *step, const char *name)
{
    for (int v = 0; v < OP_MAX_VARIABLES; v++) {
        const op_variable *variable = &step->part->variables[v];
        bool is_free = g_strcmp0(step->part->split, variable->name) == 0 ||
                       (compose_traits_of(step->part)->elementwise && variable->kind == OP_SIZE);
        if (formula_mentions(step->variable[v], name) && !(is_free && g_str_equal(step->variable[v], name)))
            return false;
    }
    for (int o = 0; o < OP_MAX_OPERANDS; o++)
        if (formula_mentions(step->in[o].from, name) || formula_mentions(step->in[o].to, name))
            return false;
    return !formula_mentions(compose_guard(step), name);
}

/* Whether every step falls into independent slices along a variable, and every output with them. */
static bool try_split(op_composition *c, const char *name)
{
    op_cut cuts[OP_MAX_OPERANDS] = {0};
    for (int o = 0; o < (int)op_count_operands(&c->op); o++) {
        const op_operand *operand = &c->op.operands[o];
        bool in_rows = formula_mentions(operand->rows, name), in_cols = formula_mentions(operand->cols, name);
        cuts[o] = in_rows ? OP_BY_ROWS : in_cols ? OP_BY_COLS : OP_WHOLE;
        if (cuts[o] == OP_WHOLE ? operand->role != OP_IN
                                : in_rows == in_cols || !g_str_equal(in_rows ? operand->rows : operand->cols, name))
            return false;
    }
    for (int s = 0; s < c->n_steps; s++)
        if (!step_splits(&c->steps[s], name))
            return false;
    for (int o = 0; o < OP_MAX_OPERANDS; o++)
        c->op.operands[o].cut = cuts[o];
    c->op.split = name;
    return true;
}

/* The two sides of an `else` share the sites that they both have. */
static bool add_site(op_composition *c, const char *name, int *site, GError **error)
{
    *site = 0;
    while (c->op.sites[*site] && c->op.sites[*site] != name)
        ++*site;
    if (*site == OP_MAX_SITES)
        return fail(error, ERROR_INPUT, "an op may have %d intermediates, with those inside its steps", OP_MAX_SITES);
    c->op.sites[*site] = name;
    return true;
}

/* A part's own intermediate is named after the step's first result, as in y.sum. */
static bool add_sites(op_composition *c, compose_step *step, GError **error)
{
    const char *result = c->values[step->out[compose_first_output(step->part)]].name;
    for (int s = 0; step->part->sites[s]; s++)
        if (!add_site(c, formula_format("%s.%s", result, step->part->sites[s]), &step->site[s], error))
            return false;
    for (int o = 0; o < OP_MAX_OPERANDS; o++) {
        compose_value *value = step->out[o] == NONE ? NULL : &c->values[step->out[o]];
        if (value && value->operand == NONE && g_strcmp0(value->type, "i8") != 0 &&
            !add_site(c, value->name, &value->site, error))
            return false;
    }
    return true;
}

bool compose_derive(op_composition *c, GError **error)
{
    op_def *op = &c->op;
    derive_presence(c);
    for (int o = 0; o < (int)op_count_operands(op); o++)
        derive_operand(c, o);
    uint32_t unpacked = 0;
    for (compose_step *step = c->steps; step < c->steps + c->n_steps; step++) {
        if (!check_arguments(c, step, &unpacked, error) || !check_indices(c, step, error) || !add_sites(c, step, error))
            return compose_blame(c, step->line, error);
        for (int edge = 0; edge < OP_EDGE_COUNT; edge++)
            if (step->part->edges[edge].always_fails && !op->edges[edge].text)
                op->edges[edge] = step->part->edges[edge];
        op->makes_nan |= step->part->makes_nan;
        op->finish = step->part->finish ? compose_finish_op : op->finish;
    }
    derive_where(c);
    op->flops = op->flops ? op->flops : sum_of_flops(c);
    op->length = length_of(c);
    for (int v = 0; !op->split && v < (int)op_count_variables(op); v++)
        if (op->variables[v].kind == OP_SIZE)
            try_split(c, op->variables[v].name);
    return true;
}
