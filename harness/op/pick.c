#include "op/pick.h"

#include <string.h>

#include "op/shape.h"

enum { MAX_DRAWS = 200, MAX_REPAIRS = 40, NUDGES = 24, BENDS = 12, MAX_HINTS = 32, WORK_PER_VALUE = 8 };

double op_shape_work(const op_shape *shape)
{
    double work = op_shape_flops(shape);
    for (int o = 0; o < (int)op_count_operands(shape->op); o++) {
        op_extent extent = op_shape_extent(shape, o);
        work += (double)extent.rows * (double)extent.cols * (shape->op->operands[o].packed ? 1 : WORK_PER_VALUE);
    }
    return work;
}

/* Every octave is as likely as any other, and half of the draws are at a power of two or next to it. */
static int64_t draw_size(const op_variable *v, rng *r)
{
    int64_t step = MAX(v->step, 1), low = (v->low + step - 1) / step, high = v->high / step;
    int64_t power = 1LL << rng_below(r, g_bit_storage(MAX(high, 1)));
    int64_t size = rng_below(r, 2) ? power + rng_between(r, -1, 1) : power + rng_between(r, 0, power - 1);
    return CLAMP(size, low, high) * step;
}

/* The range grows past the first release's types only for a kernel that asks for more, so the others keep their cases.
 */
static void draw_type(const op_contract *contract, op_shape *shape, int variable, rng *r)
{
    uint32_t types = op_contract_drawn_types(contract, variable);
    do
        op_shape_set(shape, variable, (int64_t)rng_below(r, g_bit_storage(types | OP_WEIGHT_TYPES)));
    while (types && !(types >> shape->value[variable] & 1));
}

static void draw_variable(const op_contract *contract, op_shape *shape, int index, rng *r)
{
    const op_variable *v = &shape->op->variables[index];
    if (v->kind == OP_REAL) {
        size_t count = 1;
        while (count < G_N_ELEMENTS(v->reals) && v->reals[count] != 0)
            count++;
        op_shape_set_real(shape, index, v->reals[rng_below(r, count)]);
    } else if (v->kind == OP_TYPE) {
        draw_type(contract, shape, index, r);
    } else {
        op_shape_set(shape, index, v->kind == OP_SIZE ? draw_size(v, r) : rng_between(r, v->low, v->high));
    }
}

/* What a condition mentions: its variables, and the numbers that they are compared with. */
typedef struct {
    const op_shape *shape;
    int variables[MAX_HINTS];
    int64_t numbers[MAX_HINTS];
    size_t n_variables, n_numbers;
} hints;

static bool note_hint(const void *context, const char *name, int64_t *value, GError **error)
{
    hints *h = (hints *)context;
    int variable = op_variable_behind(h->shape->op, name);
    if (variable >= 0 && h->n_variables < MAX_HINTS)
        h->variables[h->n_variables++] = variable;
    bool known = op_shape_scope(h->shape).lookup(h->shape, name, value, error);
    if (known && h->n_numbers < MAX_HINTS)
        h->numbers[h->n_numbers++] = *value;
    return known;
}

static hints hints_of(const op_shape *shape, const char *condition)
{
    hints h = {.shape = shape};
    expr_check(condition, (expr_scope){.lookup = note_hint, .lookup_real = expr_no_real, .context = &h}, NULL);
    for (const char *at = condition; *at && h.n_numbers < MAX_HINTS; at++)
        if (g_ascii_isdigit(*at) && (at == condition || (!g_ascii_isalnum(at[-1]) && at[-1] != '_')))
            h.numbers[h.n_numbers++] = g_ascii_strtoll(at, NULL, 0);
    return h;
}

/* An expression that fails is left for the launch to report. Without `reals`, real variables are bits, so an op's own
 * conditions on them are left for op_shape_finish(): every value that is drawn meets them. */
static bool holds(const op_shape *shape, const char *condition, bool reals)
{
    int64_t value = 0;
    return !expr_eval(condition, reals ? op_shape_real_scope(shape) : op_shape_scope(shape), &value, NULL) || value;
}

/* Moves one variable of a failed condition: to a multiple of a number in it, to that number, or at random. */
static void nudge(const op_contract *contract, op_shape *shape, int variable, const hints *h, rng *r)
{
    int64_t value = shape->value[variable], number = h->numbers[rng_below(r, h->n_numbers)];
    uint64_t way = rng_below(r, 5);
    if (variable < OP_MAX_VARIABLES && (way == 0 || op_kind_of(shape->op, variable) == OP_REAL))
        draw_variable(contract, shape, variable, r);
    else if (variable >= OP_TYPE_OF(0))
        draw_type(contract, shape, variable, r);
    else if (way <= 2 && number > 0)
        op_shape_set(shape, variable, (value + number - 1) / number * number);
    else
        op_shape_set(shape, variable, way == 3 ? number : (rng_below(r, 2) ? number : value) + rng_between(r, -1, 1));
}

static bool lacks_type(uint32_t types, const op_shape *shape, int variable)
{
    return op_kind_of(shape->op, variable) == OP_TYPE && !(types >> shape->value[variable] & 1);
}

/* Tries random nudges, and keeps the smallest that makes the condition hold. If none does, it keeps the first. */
static void repair(const op_contract *contract, op_shape *shape, const char *condition, bool reals, uint64_t movable,
                   rng *r)
{
    hints h = hints_of(shape, condition);
    op_shape best = *shape;
    double least = INFINITY;
    for (int i = 0; h.n_variables && i < NUDGES; i++) {
        int variable = h.variables[rng_below(r, h.n_variables)];
        op_shape trial = *shape;
        nudge(contract, &trial, variable, &h, r);
        if (!(movable >> variable & 1) || !op_shape_check_variable(&trial, variable, NULL) ||
            lacks_type(op_contract_drawn_types(contract, variable), &trial, variable) || !op_shape_settle(&trial, NULL))
            continue;
        double from = (double)shape->value[variable] + 1, to = (double)trial.value[variable] + 1;
        /* A type or a mode has no nearest value, and moving it loses more than moving a size. */
        double change = op_kind_of(shape->op, variable) == OP_SIZE ? MAX(from / to, to / from) : 1e6;
        change = holds(&trial, condition, reals) ? change : 1e12;
        if (change < least) {
            least = change;
            best = trial;
        }
    }
    *shape = best;
}

static char *failed_condition(const op_shape *shape, const char *where, bool reals)
{
    if (!where || holds(shape, where, reals))
        return NULL;
    g_auto(GStrv) conditions = expr_split(where, "&&");
    /* && binds tighter than these, so the parts would not be conditions of their own. */
    g_auto(GStrv) choices = expr_split(where, "||"), branches = expr_split(where, "?");
    for (char **condition = conditions; !choices[1] && !branches[1] && *condition; condition++)
        if (!holds(shape, *condition, reals))
            return g_strdup(*condition);
    return g_strdup(where);
}

/* An op's condition "(FORM ? A : B)" is mended as A or B alone, so that a new form changes no draw of the old. */
static char *branch_in_force(const op_shape *shape, const char *condition)
{
    g_autofree char *inner = g_str_has_prefix(condition, "(") ? g_strndup(condition + 1, strlen(condition) - 2) : NULL;
    g_auto(GStrv) test = expr_split(inner ? inner : "", "?");
    g_auto(GStrv) branches = expr_split(test[0] && test[1] ? test[1] : "", ":");
    if (g_strv_length(test) != 2 || g_strv_length(branches) != 2)
        return g_strdup(condition);
    return g_strdup(branches[holds(shape, test[0], false) ? 0 : 1]);
}

static void place_shared_buffers(const op_contract *contract, op_shape *shape)
{
    for (int o = 0; o < OP_MAX_OPERANDS; o++)
        for (int i = 0; op_contract_is_exactly_in_place(contract, o) && i < 2; i++) {
            int input = OP_OFFSET(contract->in_place[o] - 1) + i, output = OP_OFFSET(o) + i;
            int from = shape->given >> input & 1 ? input : output;
            if (shape->given >> from & 1)
                op_shape_set(shape, input + output - from, shape->value[from]);
        }
}

/* A buffer's type is the one that was given under either name, the input's first. */
static void type_shared_buffers(const op_contract *contract, uint64_t keep, op_shape *shape)
{
    for (int o = 0; o < OP_MAX_OPERANDS; o++) {
        int input = OP_TYPE_OF(contract->in_place[o] - 1), output = OP_TYPE_OF(o);
        if (!op_contract_is_exactly_in_place(contract, o))
            continue;
        int from = shape->given >> input & 1 && !(keep >> output & 1) ? input : output;
        if (shape->given >> from & 1 && !(keep >> (input + output - from) & 1))
            op_shape_set(shape, input + output - from, shape->value[from]);
    }
}

/* Gives each type that the key `types` rules out a value that it lists. */
static bool bend_types(const op_contract *contract, uint64_t keep, rng *r, op_shape *shape)
{
    uint64_t movable = op_contract_variables(contract) & ~keep;
    for (int v = 0; v < OP_ALL_VARIABLES; v++)
        if (movable >> v & 1 && op_shape_check_variable(shape, v, NULL) &&
            lacks_type(op_contract_types(contract, v), shape, v))
            draw_type(contract, shape, v, r);
    return op_shape_settle(shape, NULL);
}

bool op_bend_shape(const op_contract *contract, uint64_t keep, rng *r, op_shape *shape)
{
    if (!op_shape_settle(shape, NULL) || !bend_types(contract, keep, r, shape))
        return false;
    for (int i = 0; i < MAX_REPAIRS; i++) {
        g_autofree char *own = failed_condition(shape, shape->op->where, false);
        g_autofree char *condition = own ? branch_in_force(shape, own) : NULL;
        bool reals = !condition && contract->where_has_reals;
        if (!condition)
            condition = failed_condition(shape, contract->where, reals);
        if (!condition)
            break;
        repair(contract, shape, condition, reals, op_contract_variables(contract) & ~keep, r);
    }
    place_shared_buffers(contract, shape);
    type_shared_buffers(contract, keep, shape);
    g_autoptr(GError) error = NULL;
    return op_shape_finish(shape, NULL) &&
           (op_contract_accepts(contract, shape, &error) || error_is(error, ERROR_INPUT));
}

/* The product of the factors by which their sizes differ. */
static double distance_between(const op_shape *a, const op_shape *b)
{
    double distance = 1;
    for (int v = 0; v < (int)op_count_variables(a->op); v++)
        if (op_kind_of(a->op, v) == OP_SIZE && !op_is_optional(a->op, v))
            distance *= (double)(MAX(a->value[v], b->value[v]) + 1) / (double)(MIN(a->value[v], b->value[v]) + 1);
    return distance;
}

bool op_bend_shape_least(const op_contract *contract, rng *r, op_shape *shape)
{
    const op_shape start = *shape;
    double least = INFINITY;
    for (int i = 0; i < BENDS && least > 1; i++) {
        op_shape trial = start;
        if (op_bend_shape(contract, 0, r, &trial) && distance_between(&trial, &start) < least) {
            least = distance_between(&trial, &start);
            *shape = trial;
        }
    }
    return isfinite(least);
}

/* Adds to offsets and strides: mostly a few values, which misaligns the rows, and sometimes a multiple of 8. */
static void draw_placement(op_shape *shape, uint64_t movable, rng *r)
{
    for (int v = OP_OFFSET(0); v < OP_OFFSET(OP_MAX_OPERANDS); v++)
        if (movable >> v & 1 && rng_below(r, 4)) {
            int64_t extra = rng_between(r, 1, 9);
            op_shape_set(shape, v, shape->value[v] + extra * (rng_below(r, 3) ? 1 : 8));
        }
}

bool op_pick_shape(const op_picker *picker, rng *r, op_shape *shape)
{
    const op_def *op = picker->contract->op;
    const op_shape start = picker->pinned ? *picker->pinned : (op_shape){.op = op};
    uint64_t movable = op_contract_variables(picker->contract) & ~start.given;
    double least = INFINITY;
    for (int i = 0; i < MAX_DRAWS && least > picker->budget; i++) {
        op_shape trial = start;
        for (int v = 0; v < (int)op_count_variables(op); v++)
            if (movable >> v & 1 && (!op_is_optional(op, v) || op->variables[v].kind == OP_TYPE || rng_below(r, 2)))
                draw_variable(picker->contract, &trial, v, r);
        for (int v = OP_TYPE_OF(0); v < OP_ALL_VARIABLES; v++)
            if (movable >> v & 1)
                draw_type(picker->contract, &trial, v, r);
        if (!op_bend_shape(picker->contract, start.given, r, &trial))
            continue;
        op_shape placed = trial;
        draw_placement(&placed, movable, r);
        if (rng_below(r, 2) && op_bend_shape(picker->contract, start.given, r, &placed))
            trial = placed;
        if (op_shape_work(&trial) < least) {
            least = op_shape_work(&trial);
            *shape = trial;
        }
    }
    return isfinite(least);
}

int op_pick_recipe(const op_def *op, rng *r)
{
    int recipe;
    do
        recipe = (int)rng_below(r, op_count_recipes(op));
    while (op->recipes[recipe].simple);
    return recipe;
}

int op_usual_recipe(const op_def *op)
{
    int usual = op_find_recipe(op, "uniform", NULL), count = (int)op_count_recipes(op);
    for (int r = 0; usual < 0 && r < count; r++)
        if (!op->recipes[r].simple && !op->recipes[r].step && !op->recipes[r].witness)
            usual = r;
    return usual < 0 ? count - 1 : usual;
}
