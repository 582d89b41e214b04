/* A composed op's listed shapes: its parts', with the variables that they leave open taken from its other parts. */
#include <string.h>

#include "op/compose/composition.h"
#include "op/pick.h"
#include "op/shape.h"

/* A listed shape may cost this many times what it costs its part, and this much in any case. */
static const double COST_RATIO = 8, CHEAP_WORK = 2e7;

enum { MOST_FIXED = 12, MOST_REAL_SIZES = 6, MOST_BENCH = 3 };

typedef const char *const *shape_list;
typedef shape_list list_of(const op_def *op);

static shape_list fixed_of(const op_def *op)
{
    return op->fixed;
}

static shape_list real_sizes_of(const op_def *op)
{
    return op->real_sizes;
}

static shape_list bench_of(const op_def *op)
{
    return op->bench;
}

/* Sets the op's variables that stand for the part's, unless they are set. Returns the shape's work for the part. */
static double carry_over(const compose_step *step, const char *listed, bool only_required, op_shape *shape)
{
    g_autofree char *text = g_strndup(listed, strcspn(listed, ":"));
    op_shape own;
    if (!op_shape_make(&own, step->part, NULL, "%s", text))
        return 0;
    for (int v = 0; v < OP_MAX_VARIABLES; v++) {
        int index = step->variable[v] ? compose_find_variable(shape->op, step->variable[v]) : NONE;
        if (index == NONE || shape->given >> index & 1 || (only_required && op_is_optional(shape->op, index)))
            continue;
        const op_variable *variable = &shape->op->variables[index];
        int64_t value = own.value[v], multiple = MAX(variable->step, 1);
        if (variable->kind == OP_SIZE)
            value = (MAX(value, variable->low) + multiple - 1) / multiple * multiple;
        if (own.given >> v & 1 || !op_is_optional(shape->op, index))
            op_shape_set(shape, index, value);
    }
    int flag = compose_guard(step) && !only_required ? compose_find_variable(shape->op, compose_guard(step)) : NONE;
    if (flag != NONE)
        op_shape_set(shape, flag, 1);
    return op_shape_work(&own);
}

/* The recipes after a listed shape's colon, as far as the op has them. */
static const char *shared_recipes(const op_def *op, const char *listed)
{
    const char *colon = strchr(listed, ':'), *shared = "";
    g_auto(GStrv) names = g_strsplit(colon ? colon + 1 : "", ",", -1);
    for (char **name = names; *name; name++)
        if (op_find_recipe(op, *name, NULL) >= 0)
            shared = formula_format("%s%c%s", shared, *shared ? ',' : ':', *name);
    return colon && !*shared ? formula_format(":%s", op->recipes[op_usual_recipe(op)].name) : shared;
}

/* The other steps fill the gaps: beside a boundary with their second shape, which is small but not trivial. */
static bool complete(const op_composition *c, list_of *kind, op_shape *shape)
{
    for (const compose_step *step = c->steps; step < c->steps + c->n_steps; step++) {
        shape_list list = kind == bench_of ? step->part->bench : step->part->fixed;
        if (list && list[0])
            carry_over(step, list[kind == fixed_of && list[1]], true, shape);
    }
    for (int v = 0; v < (int)op_count_variables(&c->op); v++) {
        const op_variable *variable = &c->op.variables[v];
        int64_t multiple = MAX(variable->step, 1);
        if (shape->given >> v & 1 || op_is_optional(&c->op, v))
            continue;
        if (variable->kind == OP_REAL)
            op_shape_set_real(shape, v, variable->reals[0]);
        else if (variable->kind == OP_TYPE)
            op_shape_set(shape, v, __builtin_ctz(variable->types));
        else
            op_shape_set(shape, v,
                         MIN((variable->low + multiple - 1) / multiple + 2, variable->high / multiple) * multiple);
    }
    const op_contract any = {.op = &c->op, .named = (1ULL << op_count_variables(&c->op)) - 1};
    rng r = rng_stream(0, "listed");
    return op_bend_shape(&any, 0, &r, shape) && compose_check_shape(c, shape, NULL);
}

/* The shapes of a part's optional forms (ops/notation.h) are not inherited. */
static guint count_before_forms(shape_list list)
{
    guint count = 0;
    while (list && list[count] && !strchr(list[count], ';'))
        count++;
    return count;
}

/* The steps take turns, so that each has a share of the `most` shapes. */
static shape_list inherit(const op_composition *c, list_of *list_of_part, guint most)
{
    g_autoptr(GPtrArray) texts = g_ptr_array_new(), seen = g_ptr_array_new();
    for (guint turn = 0, found = 1; found; turn++) {
        found = 0;
        for (const compose_step *step = c->steps + c->n_steps; step-- > c->steps && texts->len < most;) {
            shape_list list = list_of_part(step->part);
            guint count = count_before_forms(list);
            if (turn >= count)
                continue;
            found++;
            /* The ends of a list have the extremes. */
            const char *listed = list[turn % 2 ? count - 1 - turn / 2 : turn / 2];
            op_shape shape = {.op = &c->op};
            double work = carry_over(step, listed, false, &shape);
            if (!complete(c, list_of_part, &shape) ||
                (list_of_part != bench_of && op_shape_work(&shape) > MAX(COST_RATIO * work, CHEAP_WORK)))
                continue;
            g_autofree char *text = op_shape_text(&shape, ',');
            if (g_ptr_array_find(seen, g_intern_string(text), NULL))
                continue;
            g_ptr_array_add(seen, (char *)g_intern_string(text));
            g_ptr_array_add(texts, (char *)formula_format("%s%s", text, shared_recipes(&c->op, listed)));
        }
    }
    g_ptr_array_add(texts, NULL);
    return (shape_list)g_ptr_array_steal(texts, NULL);
}

void compose_inherit_shapes(op_composition *c)
{
    if (!c->op.real_sizes)
        c->op.real_sizes = inherit(c, real_sizes_of, MOST_REAL_SIZES);
    if (!c->op.fixed)
        c->op.fixed = inherit(c, fixed_of, MOST_FIXED);
    if (!c->op.bench)
        c->op.bench = inherit(c, bench_of, MOST_BENCH);
}
