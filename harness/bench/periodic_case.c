#include "bench/periodic_case.h"

#include <string.h>

#include "base/memory.h"
#include "judge/judge.h"
#include "op/pick.h"
#include "op/shape.h"

/* In op_shape_work()'s units, of which the oracle does some 3e8 a second. */
static const double REPEAT_ABOVE = 1e8, PERIOD_WORK = 3e8, SECOND_OPINION_WORK = 3e9, CHEAP_WORK = 3e7;

enum { CHEAP_OUTPUTS = 1 << 20, BLOCK_SLICES = 32 };

/* Sets *part to the shape of one period, and returns its length or 0. */
static size_t choose_period(const op_shape *shape, op_shape *part)
{
    static const int64_t periods[] = {251, 127, 61, 31, 7 * BLOCK_SLICES /* for an op that wants whole blocks */};
    int split = shape->op->split ? op_find_variable(shape->op, shape->op->split, NULL) : -1;
    if (split < 0 || op_shape_work(shape) < REPEAT_ABOVE)
        return 0;
    int64_t chosen = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(periods); i++) {
        op_shape tried = *shape;
        op_shape_set(&tried, split, periods[i]);
        if (2 * periods[i] > shape->value[split] || !op_shape_finish(&tried, NULL) ||
            (chosen && (periods[i] > chosen || op_shape_work(part) <= PERIOD_WORK)))
            continue;
        *part = tried;
        chosen = periods[i];
    }
    return (size_t)chosen;
}

double periodic_case_work(const op_shape *shape)
{
    op_shape part = *shape;
    choose_period(shape, &part);
    return op_shape_work(&part);
}

/* Where a repeat starts, in a period that has `size` rows or bytes. No two neighbouring repeats are shifted alike. */
static uint64_t start_of(uint64_t repeat, size_t period, uint64_t size)
{
    uint64_t places = period % BLOCK_SLICES ? period : period / BLOCK_SLICES;
    return repeat * (repeat + 1) / 2 % places * (size / places);
}

/* Fills rows x `row_bytes` by repeating one period's block, along whichever axis that is shorter on. */
static void tile(size_t period, void *to, uint64_t rows, uint64_t row_bytes, const void *from, uint64_t from_rows,
                 uint64_t from_bytes)
{
    for (uint64_t row = 0; row < rows; row++) {
        uint64_t from_row = (row + start_of(row / from_rows, period, from_rows)) % from_rows;
        for (uint64_t at = 0; at < row_bytes;) {
            uint64_t first = (at + start_of(at / from_bytes, period, from_bytes)) % from_bytes;
            uint64_t bytes = MIN(from_bytes - MAX(first, at % from_bytes), row_bytes - at);
            memcpy((char *)to + row * row_bytes + at, (const char *)from + from_row * from_bytes + first, bytes);
            at += bytes;
        }
    }
}

static periodic_case *generate(const op_case *c, GError **error)
{
    g_autoptr(periodic_case) p = g_new0(periodic_case, 1);
    op_case part = *c;
    p->origin = *c;
    p->period = choose_period(&c->shape, &part.shape);
    if (!p->period) {
        p->data = op_data_generate(c, error);
        return p->data ? g_steal_pointer(&p) : NULL;
    }
    p->one_period = op_data_generate(&part, error);
    p->data = p->one_period ? op_data_new(&c->shape, error) : NULL;
    if (!p->data)
        return NULL;
    p->data->recipe = p->one_period->recipe;
    for (int o = 0; o < OP_MAX_OPERANDS; o++) {
        const op_extent *whole = &p->data->extent[o], *one = &p->one_period->extent[o];
        if (p->data->bytes[o])
            tile(p->period, p->data->bytes[o], whole->rows, whole->row_bytes, p->one_period->bytes[o], one->rows,
                 one->row_bytes);
    }
    return g_steal_pointer(&p);
}

periodic_case *periodic_case_new(const op_case *c, GError **error)
{
    return memory_suffices(trial_footprint(&c->shape), "checking this shape", error) ? generate(c, error) : NULL;
}

periodic_case *periodic_case_other(periodic_case *p, GError **error)
{
    op_case c = p->origin;
    c.seed++;
    if (!p->other)
        p->other = generate(&c, error);
    return p->other;
}

bool periodic_case_is_cheap(const periodic_case *p)
{
    const op_def *op = p->origin.shape.op;
    uint64_t outputs = 0;
    for (int o = 0; o < (int)op_count_operands(op); o++)
        outputs += op->operands[o].role == OP_IN ? 0 : op_data_count(p->data, o);
    return outputs <= CHEAP_OUTPUTS && op_shape_work(&(p->period ? p->one_period : p->data)->shape) <= CHEAP_WORK &&
           op_shape_work(&p->origin.shape) < SECOND_OPINION_WORK;
}

void periodic_case_free(periodic_case *p)
{
    g_clear_pointer(&p->other, periodic_case_free);
    op_expected_free(p->expected);
    op_data_free(p->one_period);
    op_data_free(p->data);
    g_free(p);
}

static op_expected *ask_oracle(const periodic_case *p, const test_subject *subject, GError **error)
{
    g_autoptr(op_expected) part =
        op_oracle(p->period ? p->one_period : p->data, subject->arith, subject->contract, NULL, error);
    if (!part || !p->period)
        return g_steal_pointer(&part);
    g_autoptr(op_expected) expected = g_new0(op_expected, 1);
    expected->inputs_rounded = part->inputs_rounded;
    for (int o = 0; o < OP_MAX_OPERANDS; o++) {
        const op_extent *whole = &p->data->extent[o], *one = &p->one_period->extent[o];
        if (!part->out[o])
            continue;
        expected->out[o] = memory_new(whole->rows * whole->cols, sizeof(ref_value), "the oracle", error);
        if (!expected->out[o])
            return NULL;
        tile(p->period, expected->out[o], whole->rows, whole->cols * sizeof(ref_value), part->out[o], one->rows,
             one->cols * sizeof(ref_value));
    }
    return g_steal_pointer(&expected);
}

static bool judged_alike(const op_contract *a, const op_contract *b)
{
    return a->unbound == b->unbound && !memcmp(a->operand_rounding, b->operand_rounding, sizeof a->operand_rounding) &&
           !memcmp(a->site_rounding, b->site_rounding, sizeof a->site_rounding);
}

static bool need_expected(periodic_case *p, const test_subject *subject, GError **error)
{
    if (p->expected && judged_alike(&p->expected_of, subject->contract))
        return true;
    op_expected_free(p->expected);
    p->expected = ask_oracle(p, subject, error);
    p->expected_of = *subject->contract;
    p->expected_of.where = NULL;
    return p->expected != NULL;
}

/* Where several discrete results are legal, the oracle has to see which the kernel took. */
static bool wants_second_opinion(const periodic_case *p, const test_verdict *verdict)
{
    return verdict->status == STATUS_WRONG && verdict->gate == GATE_BOUND &&
           op_shape_work(&p->origin.shape) < SECOND_OPINION_WORK;
}

static const op_recipe *recipe_of(const periodic_case *p)
{
    return &p->origin.shape.op->recipes[p->origin.recipe];
}

bool periodic_case_judge(periodic_case *p, const test_subject *subject, const dense_outputs *out, bool by_recipe,
                         test_verdict *verdict, GError **error)
{
    const op_recipe *recipe = by_recipe ? recipe_of(p) : NULL;
    *verdict = (test_verdict){0};
    if (!need_expected(p, subject, error))
        return false;
    judge_outputs(p->data, p->expected, out->of, recipe, subject->contract, verdict);
    if (!wants_second_opinion(p, verdict))
        return true;
    g_autoptr(op_expected) expected = op_oracle(p->data, subject->arith, subject->contract, out->of, error);
    *verdict = (test_verdict){0};
    if (expected)
        judge_outputs(p->data, expected, out->of, recipe, subject->contract, verdict);
    return expected != NULL;
}

static bool try_own_data(periodic_case *p, const test_subject *subject, test_verdict *verdict, uint64_t *digest,
                         GError **error)
{
    if (!need_expected(p, subject, error))
        return false;
    g_auto(dense_outputs) out = {0};
    const trial_options options = {.expected = p->expected, .keep = out.of};
    if (!trial_run(subject, p->data, recipe_of(p), &options, verdict, error))
        return false;
    *digest = dense_outputs_digest(&out, p->data);
    return !wants_second_opinion(p, verdict) || trial_run(subject, p->data, recipe_of(p), NULL, verdict, error);
}

bool periodic_case_try_recipe(const op_case *c, int recipe, const test_subject *subject, test_verdict *verdict,
                              GError **error)
{
    g_autoptr(periodic_case) p =
        periodic_case_new(&(op_case){.shape = c->shape, .recipe = recipe, .seed = c->seed}, error);
    return p && try_own_data(p, subject, verdict, &(uint64_t){0}, error);
}

bool periodic_case_check(periodic_case *p, const test_subject *subject, test_verdict *verdict, uint64_t *digest,
                         GError **error)
{
    if (!try_own_data(p, subject, verdict, digest, error))
        return false;
    /* Over a long enough sum, the bounds can hide random values. The exact recipes still tell. */
    const op_def *op = p->origin.shape.op;
    for (int r = 0; verdict->status == STATUS_SKIP && r < (int)op_count_recipes(op); r++) {
        if (op->recipes[r].simple || !(op->recipes[r].step || op->recipes[r].witness))
            continue;
        if (!periodic_case_try_recipe(&p->origin, r, subject, verdict, error))
            return false;
    }
    return true;
}
