/* Gives a composed op's inputs the structure that its recipes and its parts ask for. */
#include "op/compose/composition.h"
#include "op/data.h"
#include "op/shape.h"
#include "reference/quantize.h"

static void convert_values(const op_data *from, int source, op_data *to, int target)
{
    for (uint64_t i = 0; i < op_data_count(to, target); i++) {
        double value = op_data_get(from, source, i);
        bool must_fit = to->extent[target].type == REF_F16 && isfinite(value);
        op_data_set(to, target, i, must_fit ? CLAMP(value, -OP_LARGEST_F16, OP_LARGEST_F16) : value);
    }
}

void compose_as_step(op_data *data, const compose_step *step, const int *target, void (*function)(op_data *, void *),
                     void *context)
{
    op_shape shape;
    if (!compose_step_runs(step, &data->shape) ||
        !compose_step_shape(data->shape.op->composition, step, &data->shape, &shape, NULL))
        return; /* the oracle reports a step that does not fit */
    g_autoptr(GError) error = NULL;
    g_autoptr(op_data) own = op_data_new(&shape, &error);
    if (!own)
        g_error("%s", error->message);
    own->seed = data->seed;
    op_data view = *own;
    bool converted[OP_MAX_OPERANDS] = {0};
    for (int o = 0; o < OP_MAX_OPERANDS; o++) {
        if (target[o] == NONE || !own->bytes[o] || !data->bytes[target[o]])
            continue;
        converted[o] = own->extent[o].type != data->extent[target[o]].type;
        if (converted[o])
            convert_values(data, target[o], own, o);
        else
            view.bytes[o] = data->bytes[target[o]];
    }
    function(&view, context);
    for (int o = 0; o < OP_MAX_OPERANDS; o++)
        if (converted[o])
            convert_values(own, o, data, target[o]);
}

typedef struct {
    const op_recipe *recipe;
    void (*finish)(op_data *data, rng *r);
    rng r;
} finishing;

static void finish_view(op_data *view, void *context)
{
    finishing *f = context;
    view->recipe = f->recipe;
    f->finish(view, &f->r);
}

/* Each step gets the same random numbers, so that steps which share an operand agree on it. */
static void finish_step(op_data *data, const compose_step *step, const int *target, finishing f)
{
    if (f.finish)
        compose_as_step(data, step, target, finish_view, &f);
}

void compose_finish_recipe(op_data *data, rng *r)
{
    const op_composition *c = data->shape.op->composition;
    const compose_recipe *recipe = &c->recipes[data->recipe - c->op.recipes];
    for (int s = 0; s < c->n_steps; s++) {
        const compose_step_recipe *drawn = &recipe->steps[s];
        if (drawn->recipe)
            finish_step(data, &c->steps[s], drawn->target,
                        (finishing){.recipe = drawn->recipe, .finish = drawn->recipe->finish, .r = *r});
    }
    for (int e = 0; e < MAX_EDITS && recipe->edits[e].apply; e++)
        if (data->bytes[recipe->edits[e].operand])
            recipe->edits[e].apply(data, recipe->edits[e].operand, r);
}

void compose_finish_op(op_data *data, rng *r)
{
    const op_composition *c = data->shape.op->composition;
    for (const compose_step *step = c->steps; step < c->steps + c->n_steps; step++) {
        int target[OP_MAX_OPERANDS];
        for (int o = 0; o < OP_MAX_OPERANDS; o++) {
            const compose_value *value = step->in[o].value == NONE ? NULL : &c->values[step->in[o].value];
            target[o] = value && value->step == NONE && !step->in[o].from ? value->operand : NONE;
        }
        finish_step(data, step, target, (finishing){.finish = step->part->finish, .r = *r});
    }
}

/* Zeroes most of a long row, though never its ends, so that the bound of a sum over it stays near an eighth of one
 * term: of a sum of its squares, and of a sum of its blocks of int8. */
void compose_thin(op_data *data, int operand, rng *r)
{
    uint64_t cols = data->extent[operand].cols, terms = cols / REF_Q8_BLOCK + 16;
    double share = 0x1p16 / ((double)cols * (double)terms);
    for (uint64_t i = 0; i < op_data_count(data, operand); i++)
        if (i % cols != 0 && i % cols != cols - 1 && rng_unit(r) >= share)
            op_data_set(data, operand, i, 0);
}

/* No value lies near a boundary of int8, where one step either way would drown the noise of the sums. */
void compose_lattice(op_data *data, int operand, rng *r)
{
    for (uint64_t first = 0; first + REF_Q8_BLOCK <= op_data_count(data, operand); first += REF_Q8_BLOCK) {
        double d = (1 + rng_unit(r)) / 256;
        uint64_t largest = first + rng_below(r, REF_Q8_BLOCK);
        for (uint64_t i = first; i < first + REF_Q8_BLOCK; i++) {
            double whole = (double)rng_between(r, -126, 126);
            op_data_set(data, operand, i, d * (i == largest ? 127 : whole + 0.45 * op_data_get(data, operand, i)));
        }
    }
}
