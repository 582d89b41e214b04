#include "judge/tiled_trial.h"

#include <inttypes.h>
#include <string.h>

#include "judge/guarded_operands.h"
#include "judge/judge.h"
#include "op/generate.h"
#include "op/shape.h"
#include "op/sweep.h"
#include "op/tiling.h"

typedef struct {
    const test_subject *subject;
    const op_recipe *recipe;
    size_t period;
    const op_data *part, *whole;
    const dense_outputs *out; /* of the whole */
} tiled_trial;

bool tiled_trial_applies(const op_case *c)
{
    return op_tiled_period(c, &(op_shape){0}) > 0;
}

static uint64_t period_bytes(const tiled_trial *t, int operand)
{
    return t->part->extent[operand].rows * t->part->extent[operand].row_bytes;
}

/* Returns whether the repeat differs from what `got` held. */
static bool take_repeat(const tiled_trial *t, uint64_t repeat, dense_outputs *got)
{
    bool differs = false;
    for (int o = 0; o < OP_MAX_OPERANDS; o++) {
        if (!t->out->of[o])
            continue;
        if (!got->of[o])
            got->of[o] = g_malloc0(period_bytes(t, o));
        g_autofree uint8_t *before = g_memdup2(got->of[o], period_bytes(t, o));
        op_untile(t->period, repeat, op_block_of(t->out->of[o], &t->whole->extent[o]),
                  op_block_of(got->of[o], &t->part->extent[o]));
        differs = differs || memcmp(before, got->of[o], period_bytes(t, o)) != 0;
    }
    return differs;
}

static bool judge_repeats(const tiled_trial *t, test_verdict *verdict, GError **error)
{
    const op_contract *contract = t->subject->contract;
    uint64_t repeats = op_count_repeats(&t->whole->shape, t->period);
    g_auto(dense_outputs) got = {0};
    for (uint64_t repeat = 0; repeat < repeats; repeat++) {
        if (!take_repeat(t, repeat, &got) && repeat > 0)
            continue;
        g_autoptr(op_expected) expected = op_oracle(t->part, t->subject->arith, contract, got.of, error);
        if (!expected)
            return false;
        test_verdict v = {.gates = 1U << GATE_INTEGRITY};
        judge_outputs(t->part, expected, got.of, t->recipe, contract, &v);
        if (status_failed(v.status)) {
            verdict_conclude(verdict, v.status, v.gate, "in the %zu slices from %" PRIu64 " on, %s", t->period,
                             repeat * t->period, verdict_message(&v));
            return true;
        }
        if (repeat == 0 || v.bound_used > verdict->bound_used)
            *verdict = v;
    }
    return true;
}

static bool run_tiled(tiled_trial t, const op_shape *shape, uint32_t poison, test_verdict *verdict, GError **error)
{
    g_autoptr(op_data) whole = op_data_tile(t.part, t.period, shape, error);
    if (!whole)
        return false;
    g_auto(guarded_operands) s = {.subject = t.subject, .data = whole, .count = (int)op_count_operands(shape->op)};
    g_auto(dense_outputs) out = {0};
    *verdict = (test_verdict){.gates = 1U << GATE_INTEGRITY};
    if (!guarded_operands_allocate(&s, error) || !guarded_operands_run(&s, poison, &out, verdict, error))
        return false;
    t.whole = whole;
    t.out = &out;
    if (!status_failed(verdict->status) && !judge_repeats(&t, verdict, error))
        return false;
    if (!status_failed(verdict->status))
        return true;
    /* The figures are those of a repeat that passed. */
    test_verdict bare = {.gates = verdict->gates};
    verdict_conclude(&bare, verdict->status, verdict->gate, "%s", verdict_message(verdict));
    *verdict = bare;
    if (t.subject->type->excuse) {
        guarded_operands_set(&s, poison);
        t.subject->type->excuse(t.subject, shape, s.after, verdict);
    }
    return true;
}

bool tiled_trial_run(const test_subject *subject, const op_case *c, uint32_t poison, test_verdict *verdict,
                     GError **error)
{
    op_case one = *c;
    tiled_trial t = {.subject = subject, .recipe = &c->shape.op->recipes[c->recipe]};
    t.period = op_tiled_period(c, &one.shape);
    g_autoptr(op_data) part = op_data_draw(&one, error);
    t.part = part;
    if (!part || !run_tiled(t, &c->shape, poison, verdict, error))
        return false;
    if (!verdict_proves_nothing(verdict) || !op_sweep_applies(subject->contract, &one.shape, t.recipe, true))
        return true;

    /* Narrow sums have hidden the case's own values, so a period with few live terms takes their place. */
    op_sweep sweep = {.contract = subject->contract, .launch = 1};
    if (!op_sweep_generate(&sweep, part, error))
        return false;
    g_autoptr(op_data) few_terms = sweep.data;
    t.part = few_terms;
    t.recipe = &(const op_recipe){.witness = true};
    return run_tiled(t, &c->shape, poison, verdict, error);
}

double tiled_trial_footprint(const op_shape *shape)
{
    /* The dense rows, two images, and a software device's copy. */
    double bytes = 0;
    for (int o = 0; o < (int)op_count_operands(shape->op); o++) {
        op_extent extent = op_shape_extent(shape, o);
        int dense = op_shape_reads(shape, o) + (shape->op->operands[o].role != OP_IN);
        bytes += dense * (double)extent.rows * (double)extent.row_bytes + 3 * (double)op_extent_end(&extent);
    }
    return bytes;
}
