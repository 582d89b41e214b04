/* A composed op gets a recipe for each name among its parts' recipes. The steps that have a recipe of that name draw
 * the inputs that reach them, and the other steps draw the rest as in their most similar recipe. */
#include <string.h>

#include "op/compose/composition.h"
#include "op/compose/traits.h"
#include "op/ops/matmul.h"
#include "op/pick.h"

typedef struct {
    const op_composition *c;
    const char *name;
    op_recipe recipe;
    compose_recipe plan;
    op_demand demand;                         /* at the recipe's edge */
    const op_def *drawn_for[OP_MAX_OPERANDS]; /* the part whose recipe draws the operand */
    bool neutral[MAX_STEPS];                  /* the step is to hand its first argument on */
} draft;

static const op_recipe *recipe_named(const op_def *part, const char *name)
{
    for (size_t r = 0; r < OP_MAX_RECIPES && part->recipes[r].name; r++)
        if (g_str_equal(part->recipes[r].name, name))
            return &part->recipes[r];
    return NULL;
}

static bool is_exact(const op_recipe *recipe)
{
    return !recipe->simple && (recipe->step || recipe->witness);
}

static const op_recipe *recipe_like(const op_def *part, const op_recipe *like)
{
    for (const op_recipe *own = part->recipes; own < part->recipes + op_count_recipes(part); own++)
        if (like->simple ? own->simple : is_exact(like) && is_exact(own))
            return own;
    return &part->recipes[op_usual_recipe(part)];
}

static bool draws_alike(op_draw a, op_draw b)
{
    return a.kind == b.kind && a.a == b.a && a.b == b.b;
}

static bool is_transparent(const compose_step *step)
{
    return compose_traits_of(step->part)->transparent && !step->follows_else &&
           !step->in[compose_first_input(step->part)].from;
}

/* The operand whose values reach an argument, through the steps that can hand them on, or NONE. */
static int source_of(const draft *d, int index)
{
    const compose_value *value = &d->c->values[index];
    if (value->step == NONE)
        return value->operand;
    const compose_step *step = &d->c->steps[value->step];
    bool hands_on = is_transparent(step) && !recipe_named(step->part, d->name);
    return hands_on ? source_of(d, step->in[compose_first_input(step->part)].value) : NONE;
}

/* Makes those steps do so. Returns whether the values then arrive exactly. */
static bool clear_the_way(draft *d, int index)
{
    int s = d->c->values[index].step;
    if (s == NONE)
        return true;
    const compose_step *step = &d->c->steps[s];
    const compose_traits *traits = compose_traits_of(step->part);
    int first = compose_first_input(step->part);
    bool exact = traits->exact;
    for (int o = first + 1; !d->neutral[s] && o < OP_MAX_OPERANDS; o++) {
        const compose_value *other = step->in[o].value == NONE ? NULL : &d->c->values[step->in[o].value];
        if (!other || other->step != NONE || d->drawn_for[other->operand])
            continue;
        d->drawn_for[other->operand] = step->part;
        d->recipe.draw[other->operand] = traits->neutral;
    }
    d->neutral[s] = true;
    for (int o = first + 1; o < OP_MAX_OPERANDS; o++) {
        const compose_value *other = step->in[o].value == NONE ? NULL : &d->c->values[step->in[o].value];
        exact &= !other || (other->step == NONE && draws_alike(d->recipe.draw[other->operand], traits->neutral));
    }
    return clear_the_way(d, step->in[first].value) && exact;
}

/* Whether a value is an input, or comes of inputs by steps that round it only a few times. */
static bool is_nearly_exact(const op_composition *c, int index)
{
    const compose_step *step = c->values[index].step == NONE ? NULL : &c->steps[c->values[index].step];
    for (int o = 0; step && o < OP_MAX_OPERANDS; o++)
        if (step->in[o].value != NONE && !is_nearly_exact(c, step->in[o].value))
            return false;
    return !step || (compose_traits_of(step->part)->transparent && !step->follows_else);
}

/* Lets a step's recipe draw the inputs that are still free. Returns whether it got any. */
static bool draw_for_step(draft *d, int s, const op_recipe *recipe, bool leads)
{
    const compose_step *step = &d->c->steps[s];
    compose_step_recipe *drawn = &d->plan.steps[s];
    *drawn = (compose_step_recipe){.recipe = recipe, .intact = true, .noise = recipe->noise};
    bool got_any = false, got_all = true;
    for (int o = 0; o < OP_MAX_OPERANDS; o++) {
        const compose_argument *argument = &step->in[o];
        drawn->target[o] = NONE;
        if (argument->value == NONE)
            continue;
        drawn->noise &= is_nearly_exact(d->c, argument->value);
        int operand = leads || d->c->values[argument->value].step == NONE ? source_of(d, argument->value) : NONE;
        bool is_free = operand != NONE && !d->drawn_for[operand];
        bool is_shared = operand != NONE && d->drawn_for[operand] == step->part &&
                         draws_alike(d->recipe.draw[operand], recipe->draw[o]);
        if (is_free || is_shared) {
            d->drawn_for[operand] = step->part;
            d->recipe.draw[operand] = recipe->draw[o];
            drawn->target[o] = argument->from ? NONE : operand;
            drawn->intact &= clear_the_way(d, argument->value);
            got_any = true;
        }
        got_all &= drawn->target[o] != NONE;
    }
    drawn->intact &= got_all;
    d->recipe.witness |= leads && got_all && is_exact(recipe);
    d->recipe.noise |= leads && drawn->noise;
    return got_any;
}

/* Infinities and NaN lose their meaning in any arithmetic. So a step's edge is tried only on inputs that are its alone,
 * and NaN only where no step goes on from it. */
static bool can_try_edge(const op_composition *c, const compose_step *step, op_edge edge)
{
    for (int o = 0; o < OP_MAX_OPERANDS; o++) {
        int value = step->in[o].value;
        if (value != NONE && (c->values[value].step != NONE || step->in[o].from || compose_count_uses(c, value) > 1))
            return false;
        if (edge == OP_EDGE_NAN && step->out[o] != NONE && compose_is_consumed(c, step->out[o]))
            return false;
    }
    return true;
}

/* False if no input reaches a step that has this recipe. */
static bool draft_recipe(draft *d, const op_recipe *model)
{
    const op_composition *c = d->c;
    bool has_effect = false;
    for (int s = 0; s < c->n_steps; s++) {
        const op_recipe *own = recipe_named(c->steps[s].part, d->name);
        if (!own || own->edge != model->edge ||
            (own->edge && (has_effect || !can_try_edge(c, &c->steps[s], own->edge))))
            continue;
        has_effect |= draw_for_step(d, s, own, true);
        if (own->edge) {
            d->recipe.needs = formula_both(compose_guard(&c->steps[s]), formula_of(&c->steps[s], own->needs, NULL));
            d->demand = c->steps[s].part->edges[own->edge];
        }
    }
    for (int s = 0; s < c->n_steps; s++)
        if (!d->plan.steps[s].recipe && !d->neutral[s])
            draw_for_step(d, s, recipe_like(c->steps[s].part, model), false);
    return has_effect;
}

static void inherit(op_composition *c, const op_recipe *model, bool even_without_effect)
{
    size_t count = 0;
    while (count < OP_MAX_RECIPES && c->op.recipes[count].name)
        count++;
    if (count == OP_MAX_RECIPES || recipe_named(&c->op, model->name))
        return;
    g_autofree draft *d = g_new0(draft, 1);
    d->c = c;
    d->name = model->name;
    d->recipe = (op_recipe){.name = model->name,
                            .simple = model->simple,
                            .by_name = model->by_name,
                            .tiled = model->tiled,
                            .edge = model->edge,
                            .finish = compose_finish_recipe};
    d->plan.inherited = true;
    if (!draft_recipe(d, model) && !even_without_effect)
        return;
    c->op.recipes[count] = d->recipe;
    c->recipes[count] = d->plan;
    if (model->edge && !c->op.edges[model->edge].text)
        c->op.edges[model->edge] = d->demand;
}

void compose_inherit_recipes(op_composition *c)
{
    enum { SIMPLE, EXACT, USUAL, OTHER, RANKS };
    for (int rank = 0; rank < RANKS; rank++)
        for (int s = 0; s < c->n_steps; s++) {
            const op_def *part = c->steps[s].part;
            for (int r = 0; r < (int)op_count_recipes(part); r++) {
                const op_recipe *own = &part->recipes[r];
                if (rank == (own->simple ? SIMPLE : is_exact(own) ? EXACT : r == op_usual_recipe(part) ? USUAL : OTHER))
                    inherit(c, own, rank == USUAL && s == 0);
            }
        }
}

void compose_inherit_special_recipes(op_composition *c, bool only_edges)
{
    for (int s = 0; s < c->n_steps; s++) {
        const op_def *part = c->steps[s].part;
        for (size_t r = op_count_recipes(part); r < OP_MAX_RECIPES && part->recipes[r].name; r++)
            if (part->recipes[r].edge || !only_edges)
                inherit(c, &part->recipes[r], false);
    }
}

/* As a recipe that only this step has. */
static void plan_sweep(op_composition *c, int index)
{
    static const op_recipe few_terms = {.name = "", .witness = true};
    const compose_step *step = &c->steps[index];
    g_autofree draft *d = g_new0(draft, 1);
    d->c = c;
    d->name = few_terms.name;
    draw_for_step(d, index, &few_terms, true);
    compose_sweep_plan *plan = &c->sweeps[index];
    plan->drawn = d->plan.steps[index];
    plan->possible = d->recipe.witness && (plan->drawn.intact || step->part->sweep == op_sweep_matmul);
    draft_recipe(d, &few_terms);
    memcpy(plan->draw, d->recipe.draw, sizeof plan->draw);
}

void compose_plan_sweeps(op_composition *c)
{
    for (int s = 0; s < c->n_steps; s++) {
        if (c->steps[s].part->sweep && !c->steps[s].part->composition)
            plan_sweep(c, s);
        if (c->sweeps[s].possible) {
            c->op.sweep = compose_sweep;
            c->op.sweep_suits = compose_sweep_suits;
        }
    }
}
