/* Puts each step after those whose results it takes. */
#include "op/compose/composition.h"

typedef struct {
    enum { UNSEEN, OPEN, PLACED } state[MAX_STEPS];
    int place[MAX_STEPS], count;
} ordering;

/* Places a step after those whose results it takes. */
static bool place_step(const op_composition *c, int s, ordering *order, GError **error)
{
    if (order->state[s] == PLACED)
        return true;
    order->state[s] = OPEN;
    if (c->steps[s].follows_else && !place_step(c, s - 1, order, error))
        return false;
    for (int o = 0; o < OP_MAX_OPERANDS; o++) {
        const compose_value *taken = c->steps[s].in[o].value == NONE ? NULL : &c->values[c->steps[s].in[o].value];
        if (!taken || taken->step == NONE)
            continue;
        if (order->state[taken->step] == OPEN)
            return fail_in(c, c->steps[s].line, error, "the steps form a cycle: %s is needed to compute itself%s",
                           taken->name,
                           taken->operand == NONE ? "" : formula_format(" (old(%s) is what it held)", taken->name));
        if (!place_step(c, taken->step, order, error))
            return false;
    }
    order->state[s] = PLACED;
    order->place[s] = order->count++;
    return true;
}

bool compose_sort_steps(op_composition *c, GError **error)
{
    ordering order = {0};
    /* The step before an `else` is placed with the one after it, so that a cycle through either is seen. */
    for (int s = 0; s < c->n_steps; s++)
        if ((s + 1 == c->n_steps || !c->steps[s + 1].follows_else) && !place_step(c, s, &order, error))
            return false;
    g_autofree compose_step *written = g_memdup2(c->steps, sizeof c->steps);
    for (int s = 0; s < c->n_steps; s++)
        c->steps[order.place[s]] = written[s];
    for (compose_value *v = c->values; v < c->values + c->n_values; v++)
        v->step = v->step == NONE ? NONE : order.place[v->step];
    return true;
}
