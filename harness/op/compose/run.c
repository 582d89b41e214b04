/* The reference of a composed op: its parts' references, in turn, on values that carry their bounds. */
#include <string.h>

#include "base/memory.h"
#include "op/compose/composition.h"
#include "op/compose/traits.h"
#include "op/shape.h"
#include "op/sweep.h"
#include "reference/quantize.h"

/* As in the exact gate. */
static const double EXACT_STEPS = 0x1p18;

/* The units by which a factor common to a sum's terms, such as a norm's gain, may be off in a short row. */
static const double COMMON_UNITS = 16;

/* A larger error is not worth telling apart from the rest of a bound. */
static const double LARGEST_ROW_ERROR = 0x1p-6;

static const double LARGEST_F16 = 65504;

typedef struct {
    const ref_value *at;
    op_extent extent;
    /* NULL, or for each row a relative error that all its values have in common. The bounds include it. Such a factor
     * moves no value across a boundary of int8, and scales a sum rather than its S. */
    const double *row_error;
    bool coarse; /* a kernel may have rounded it, or what it comes from, to less than f32 */
} held;

typedef struct {
    const op_composition *c;
    const op_call *whole;
    const op_recipe *recipe;
    const compose_inputs *inputs;
    held values[MAX_VALUES];
    GPtrArray *memory;
} run;

typedef struct {
    const compose_step *step;
    const compose_traits *traits;
    compose_step_recipe drawn;
    op_shape shape;
    op_call call;
    op_sparsity sparse;
    bool coarse, takes_result, in_f16;
    const double *row_error; /* that was taken out of the scaling input */
    uint64_t scaling_rows;
} running_step;

static uint64_t count_of(op_extent extent)
{
    return extent.rows * extent.cols;
}

static void *allocate(run *r, uint64_t count, size_t size, GError **error)
{
    void *memory = memory_new(MAX(count, 1), size, "the oracle", error);
    g_ptr_array_add(r->memory, memory);
    return memory;
}

static bool fetch(run *r, const compose_argument *argument, held *h, GError **error)
{
    *h = r->values[argument->value];
    if (!argument->from || !h->at)
        return true;
    uint64_t from = formula_value(argument->from, r->whole->shape);
    uint64_t cols = formula_value(argument->to, r->whole->shape) - from;
    ref_value *part = allocate(r, h->extent.rows * cols, sizeof *part, error);
    for (uint64_t row = 0; part && row < h->extent.rows; row++)
        memcpy(part + row * cols, h->at + row * h->extent.cols + from, cols * sizeof *part);
    h->at = part;
    h->extent.cols = cols;
    return part != NULL;
}

static bool take_out_row_error(run *r, held *h, GError **error)
{
    ref_value *own = allocate(r, count_of(h->extent), sizeof *own, error);
    for (uint64_t i = 0; own && i < count_of(h->extent); i++) {
        double common = h->row_error[i / h->extent.cols];
        own[i] = h->at[i];
        own[i].bound = MAX(own[i].bound - fabs(own[i].value) * common, 0) / (1 - common);
    }
    h->at = own;
    return own != NULL;
}

static bool give_argument(run *r, running_step *s, int o, GError **error)
{
    const op_operand *operand = &s->step->part->operands[o];
    const compose_argument *argument = &s->step->in[o];
    op_extent extent = op_shape_extent(&s->shape, o);
    const compose_value *value = argument->value == NONE ? NULL : &r->c->values[argument->value];
    if (operand->dispensable && (!value || r->whole->unbound >> value->operand & 1))
        s->call.unbound |= 1U << o;
    if (!value || !count_of(extent) || !op_shape_reads(&s->shape, o))
        return true;
    held h;
    if (!fetch(r, argument, &h, error))
        return false;
    if (h.row_error && g_strcmp0(s->traits->scaling_input, operand->name) == 0 && h.extent.rows == extent.rows) {
        s->row_error = h.row_error;
        s->scaling_rows = extent.rows;
        if (!take_out_row_error(r, &h, error))
            return false;
    }
    s->call.in[o] = h.at;
    if (operand->packed)
        s->call.packed[o] = r->whole->packed[value->operand];
    s->coarse |= h.coarse;
    s->takes_result |= value->step != NONE;
    return true;
}

/* A reference allows some legal forms only for an output that needs them. An intermediate cannot be seen, so it is
 * shown as infinite, and gets them all. */
static bool give_result(run *r, running_step *s, int o, GError **error)
{
    uint64_t count = count_of(op_shape_extent(&s->shape, o));
    int operand = s->step->out[o] == NONE ? NONE : r->c->values[s->step->out[o]].operand;
    if (!count)
        return true;
    s->call.out[o] = allocate(r, count, sizeof(ref_value), error);
    if (!s->call.out[o] || operand != NONE) {
        s->call.got[o] = operand == NONE ? NULL : r->whole->got[operand];
        return s->call.out[o] != NULL;
    }
    ref_value *unseen = allocate(r, count, sizeof *unseen, error);
    for (uint64_t i = 0; unseen && i < count; i++)
        unseen[i].value = INFINITY;
    s->call.got[o] = unseen;
    return unseen != NULL;
}

/* The exact gate of a step inside the op: where its sums are exact, they err by under half of one term. */
static void hold_to_exact_sums(const run *r, const running_step *s, ref_value *values, uint64_t count)
{
    double step = r->inputs->rounded ? 0 : s->sparse.step;
    if (s->drawn.intact && s->drawn.recipe->step && !s->coarse)
        step = s->drawn.recipe->step(&s->shape);
    for (uint64_t i = 0; step > 0 && i < count; i++)
        if (values[i].scale <= EXACT_STEPS * step && isfinite(values[i].bound))
            values[i].bound = MIN(values[i].bound, step / 2);
}

/* A norm before the step may have made its few terms larger than their op would. */
static void allow_narrow_sums(const running_step *s, ref_value *values, uint64_t count)
{
    op_sparsity_widen(&s->sparse, values, count);
    for (uint64_t i = 0; s->sparse.holds && s->in_f16 && i < count; i++)
        if (2 * values[i].scale > LARGEST_F16)
            values[i].bound = INFINITY;
}

/* The noise gate judges whatever has an S, so only sums that it suits keep theirs. */
static void mark_for_noise(const run *r, const running_step *s, ref_value *values, uint64_t count)
{
    if (!r->recipe || !r->recipe->noise)
        return;
    bool inherited = r->c->recipes[r->recipe - r->c->op.recipes].inherited;
    for (uint64_t i = 0; i < count; i++)
        if (s->coarse || (inherited && !s->drawn.noise && !s->traits->keeps_sums))
            values[i].scale = 0;
        else if (s->drawn.noise && s->takes_result && values[i].scale > 0)
            values[i].scale += COMMON_UNITS * fabs(values[i].value);
}

static bool find_row_error(run *r, const running_step *s, int o, held *h, GError **error)
{
    bool is_scaled = s->row_error && g_strcmp0(s->traits->scaled_output, s->step->part->operands[o].name) == 0;
    if (!is_scaled && !s->traits->row_error)
        return true;
    double *errors = allocate(r, h->extent.rows, sizeof *errors, error);
    if (!errors)
        return false;
    for (uint64_t row = 0; row < h->extent.rows; row++) {
        double common =
            is_scaled ? s->row_error[row / (h->extent.rows / s->scaling_rows)] : s->traits->row_error(&s->call, row);
        errors[row] = common < LARGEST_ROW_ERROR ? common : 0;
    }
    for (uint64_t i = 0; is_scaled && i < count_of(h->extent); i++)
        s->call.out[o][i].bound += isinf(h->at[i].bound) ? 0 : ref_reach(h->at[i]) * errors[i / h->extent.cols];
    h->row_error = errors;
    return true;
}

static void round_values(held *h, ref_rounding rounding)
{
    if (rounding == REF_ROUND_NONE)
        return;
    for (uint64_t row = 0; row < h->extent.rows; row++)
        ref_round_row(rounding, (ref_value *)h->at + row * h->extent.cols, h->extent.cols);
    h->row_error = NULL;
    h->coarse |= rounding > REF_ROUND_TRUNCATED;
}

/* Later steps go on from the whole number that the kernel wrote, if that is a right one. Else any right one counts. */
static void round_to_whole(held *h, const ref_value *got)
{
    ref_value *values = (ref_value *)h->at;
    for (uint64_t i = 0; i < count_of(h->extent); i++) {
        bool is_right = got && fabs(got[i].value - values[i].value) <= values[i].bound + 0.5;
        values[i] = is_right ? ref_exact(got[i].value) : ref_nearest(values[i]);
    }
}

/* `h` owns its values, and has the type in which its step gives them. A later step may take an output as it was before
 * it was stored, or after. */
static void keep(run *r, int index, held h)
{
    const compose_value *value = &r->c->values[index];
    op_extent stored = compose_value_extent(value, r->whole->shape);
    if (h.extent.type != stored.type)
        round_values(&h, op_rounding_to(h.extent.type));
    h.row_error = h.extent.rows == stored.rows ? h.row_error : NULL;
    h.extent = stored;
    if (value->operand != NONE && r->whole->out[value->operand])
        memcpy(r->whole->out[value->operand], h.at, count_of(stored) * sizeof *h.at);
    if (!compose_is_consumed(r->c, index))
        return;
    if (stored.type == REF_I8)
        round_to_whole(&h, value->operand == NONE ? NULL : r->whole->got[value->operand]);
    round_values(&h, op_rounding_to(stored.type));
    if (value->operand != NONE)
        round_values(&h, r->inputs->rounding[value->operand]);
    else if (value->site != NONE)
        round_values(&h, r->whole->site[value->site]);
    r->values[index] = h;
}

static bool skip_step(run *r, const compose_step *step, GError **error)
{
    held h;
    if (!fetch(r, &step->in[compose_first_input(step->part)], &h, error))
        return false;
    ref_value *copy = allocate(r, count_of(h.extent), sizeof *copy, error);
    if (!copy)
        return false;
    h.at = memcpy(copy, h.at, count_of(h.extent) * sizeof *copy);
    h.extent.type = h.extent.type == REF_I8 || h.extent.type == REF_I32 ? h.extent.type : REF_F32;
    keep(r, step->out[compose_first_output(step->part)], h);
    return true;
}

/* What the recipe and the kernel's contract mean for the step. */
static void declare(const run *r, int index, running_step *s)
{
    if (r->recipe)
        s->drawn = r->c->recipes[r->recipe - r->c->op.recipes].steps[index];
    if (r->inputs->data->sparse_step.index == index)
        s->sparse = r->inputs->data->sparse_step.sums;
    s->call = (op_call){.shape = &s->shape,
                        .arith = r->whole->arith,
                        .waived = r->whole->waived,
                        .edge = s->drawn.recipe ? s->drawn.recipe->edge : OP_EDGE_NONE};
    for (int i = 0; s->step->part->sites[i]; i++) {
        ref_rounding declared = r->whole->site[s->step->site[i]];
        s->call.site[i] = s->sparse.holds && op_narrow_unit(declared) > 0 ? REF_ROUND_TRUNCATED : declared;
        s->coarse |= declared > REF_ROUND_TRUNCATED;
        s->in_f16 |= declared == REF_ROUND_F16;
    }
}

static bool call_part(running_step *s, GError **error)
{
    /* Computed values that are equal here need not be equal in a kernel. */
    if (s->takes_result && !s->drawn.intact)
        s->call.waived |= 1U << OP_EDGE_TIES;
    if (!s->step->part->composition) {
        s->step->part->reference(&s->call);
        return true;
    }
    static const ref_rounding none[OP_MAX_OPERANDS];
    const op_data drawn = {.recipe = s->drawn.intact && !s->coarse ? s->drawn.recipe : NULL};
    return compose_run(&s->call, &(compose_inputs){.data = &drawn, .rounding = none}, error);
}

static bool run_step(run *r, int index, GError **error)
{
    const compose_step *step = &r->c->steps[index];
    const op_def *part = step->part;
    running_step s = {.step = step, .traits = compose_traits_of(part)};
    if (!compose_step_shape(r->c, step, r->whole->shape, &s.shape, error))
        return false;
    if (!compose_step_runs(step, r->whole->shape))
        return !compose_step_is_there(step, r->whole->shape) || skip_step(r, step, error);
    declare(r, index, &s);
    for (int o = 0; o < (int)op_count_operands(part); o++)
        if (!give_argument(r, &s, o, error) || (part->operands[o].role != OP_IN && !give_result(r, &s, o, error)))
            return false;
    if (!call_part(&s, error))
        return false;
    for (int o = 0; o < OP_MAX_OPERANDS; o++) {
        if (!s.call.out[o] || step->out[o] == NONE)
            continue;
        held h = {.at = s.call.out[o], .extent = op_shape_extent(&s.shape, o), .coarse = s.coarse};
        allow_narrow_sums(&s, s.call.out[o], count_of(h.extent));
        hold_to_exact_sums(r, &s, s.call.out[o], count_of(h.extent));
        mark_for_noise(r, &s, s.call.out[o], count_of(h.extent));
        if (!find_row_error(r, &s, o, &h, error))
            return false;
        keep(r, step->out[o], h);
    }
    return true;
}

bool compose_run(const op_call *call, const compose_inputs *inputs, GError **error)
{
    const op_composition *c = call->shape->op->composition;
    g_autoptr(GPtrArray) memory = g_ptr_array_new_with_free_func(g_free);
    run r = {.c = c, .whole = call, .recipe = inputs->data->recipe, .inputs = inputs, .memory = memory};
    for (int v = 0; v < c->n_values; v++) {
        int operand = c->values[v].operand;
        if (c->values[v].step == NONE)
            r.values[v] = (held){.at = call->in[operand],
                                 .extent = op_shape_extent(call->shape, operand),
                                 .coarse = inputs->rounding[operand] > REF_ROUND_TRUNCATED};
    }
    for (int s = 0; s < c->n_steps; s++)
        if (!run_step(&r, s, error))
            return false;
    return true;
}
