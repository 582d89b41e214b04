/* The launches for narrow sums (op/sweep.h) of a composed op. One step that sums fills them, as its op would alone. */
#include <string.h>

#include "op/compose/composition.h"
#include "op/data.h"
#include "op/shape.h"
#include "op/sweep.h"

static ref_rounding rounding_of(const op_contract *whole, const compose_value *value)
{
    if (value->operand != NONE)
        return whole->operand_rounding[value->operand];
    return value->site == NONE ? REF_ROUND_NONE : whole->site_rounding[value->site];
}

/* What the kernel declares, as the step's op would see it. */
static op_contract contract_of_step(const op_contract *whole, int index)
{
    const op_composition *c = whole->op->composition;
    const compose_step *step = &c->steps[index];
    const compose_step_recipe *drawn = &c->sweeps[index].drawn;
    op_contract own = {.op = step->part, .waived = whole->waived};
    for (int s = 0; step->part->sites[s]; s++)
        own.site_rounding[s] = whole->site_rounding[step->site[s]];
    for (int o = 0; o < OP_MAX_OPERANDS; o++) {
        int value = step->out[o] != NONE ? step->out[o] : step->in[o].value;
        if (value != NONE)
            own.operand_rounding[o] = rounding_of(whole, &c->values[value]);
        if (drawn->target[o] != NONE)
            own.operand_rounding[o] = MAX(own.operand_rounding[o], whole->operand_rounding[drawn->target[o]]);
        /* What comes through a norm is no whole number. Nor is what comes through int8, and for that a product keeps so
         * few terms that a bound will do. */
        if (!drawn->intact && step->in[o].value != NONE && c->values[step->in[o].value].step != NONE)
            own.operand_rounding[o] = REF_ROUND_Q8;
    }
    return own;
}

static bool has_narrow_site(const op_contract *whole, const compose_step *step)
{
    for (int s = 0; step->part->sites[s]; s++)
        if (op_narrow_unit(whole->site_rounding[step->site[s]]) > 0)
            return true;
    return false;
}

static bool can_sweep(const op_contract *whole, const op_shape *shape, int index)
{
    const op_composition *c = whole->op->composition;
    const compose_step *step = &c->steps[index];
    op_shape own;
    return c->sweeps[index].possible && has_narrow_site(whole, step) && compose_step_runs(step, shape) &&
           compose_step_shape(c, step, shape, &own, NULL) &&
           (!step->part->sweep_takes || step->part->sweep_takes(&own));
}

/* The last step whose narrow sums can be given few terms, or NONE. */
static int choose_step(const op_contract *whole, const op_shape *shape)
{
    int index = whole->op->composition->n_steps - 1;
    while (index != NONE && !can_sweep(whole, shape, index))
        index--;
    return index;
}

bool compose_sweep_suits(const op_contract *contract, const op_shape *shape)
{
    return choose_step(contract, shape) != NONE;
}

typedef struct {
    op_sweep *whole;
    op_contract contract;
} step_sweep;

static void sweep_part(op_data *view, void *context)
{
    step_sweep *s = context;
    op_sweep own = *s->whole;
    own.contract = &s->contract;
    own.data = view;
    view->shape.op->sweep(&own);
    s->whole->needed = own.needed;
    s->whole->useful = own.useful;
    s->whole->data->sparse_step.sums = view->sparse;
}

void compose_sweep(op_sweep *sweep)
{
    op_data *data = sweep->data;
    const op_composition *c = data->shape.op->composition;
    int index = choose_step(sweep->contract, &data->shape);
    const compose_sweep_plan *plan = &c->sweeps[index];
    for (int o = 0; o < OP_MAX_OPERANDS; o++)
        op_data_fill(data, o, plan->draw[o], sweep->r);
    compose_finish_op(data, sweep->r);
    for (int o = 0; o < OP_MAX_OPERANDS; o++) {
        int target = plan->drawn.target[o];
        if (target != NONE && data->bytes[target])
            memset(data->bytes[target], 0, data->extent[target].rows * data->extent[target].row_bytes);
    }
    step_sweep s = {.whole = sweep, .contract = contract_of_step(sweep->contract, index)};
    compose_as_step(data, &c->steps[index], plan->drawn.target, sweep_part, &s);
    data->sparse.holds = false;
    data->sparse_step.sums.holds = true;
    data->sparse_step.index = index;
}
