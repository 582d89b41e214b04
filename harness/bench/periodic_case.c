#include "bench/periodic_case.h"

#include <string.h>

#include "base/memory.h"
#include "op/pick.h"
#include "op/shape.h"

/* In op_shape_work()'s units, of which the oracle does some 3e8 a second. */
static const double REPEAT_ABOVE = 1e8, PERIOD_WORK = 3e8, SECOND_OPINION_WORK = 3e9;

/* Sets *part to the shape of one period, and returns its length or 0. */
static size_t choose_period(const op_shape *shape, op_shape *part)
{
    static const int64_t periods[] = {251, 127, 61, 31, 7 * 32 /* for an op that wants whole blocks */};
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

/* Fills rows x `row_bytes` by repeating a smaller block along both axes. */
static void tile(void *to, uint64_t rows, uint64_t row_bytes, const void *from, uint64_t from_rows, uint64_t from_bytes)
{
    for (uint64_t row = 0; row < rows; row++)
        for (uint64_t at = 0; at < row_bytes; at += from_bytes)
            memcpy((char *)to + row * row_bytes + at, (const char *)from + row % from_rows * from_bytes,
                   MIN(from_bytes, row_bytes - at));
}

periodic_case *periodic_case_new(const op_case *c, GError **error)
{
    if (!memory_suffices(trial_footprint(&c->shape), "checking this shape", error))
        return NULL;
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
    for (int o = 0; o < OP_MAX_OPERANDS; o++) {
        const op_extent *whole = &p->data->extent[o], *one = &p->one_period->extent[o];
        if (p->data->bytes[o])
            tile(p->data->bytes[o], whole->rows, whole->row_bytes, p->one_period->bytes[o], one->rows, one->row_bytes);
    }
    return g_steal_pointer(&p);
}

void periodic_case_free(periodic_case *p)
{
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
        tile(expected->out[o], whole->rows, whole->cols * sizeof(ref_value), part->out[o], one->rows,
             one->cols * sizeof(ref_value));
    }
    return g_steal_pointer(&expected);
}

static bool judged_alike(const op_contract *a, const op_contract *b)
{
    return a->unbound == b->unbound && !memcmp(a->operand_rounding, b->operand_rounding, sizeof a->operand_rounding) &&
           !memcmp(a->site_rounding, b->site_rounding, sizeof a->site_rounding);
}

static bool try_own_data(periodic_case *p, const test_subject *subject, test_verdict *verdict, GError **error)
{
    if (!p->expected || !judged_alike(&p->expected_of, subject->contract)) {
        op_expected_free(p->expected);
        p->expected = ask_oracle(p, subject, error);
        if (!p->expected)
            return false;
        p->expected_of = *subject->contract;
        p->expected_of.where = NULL;
    }
    const op_recipe *recipe = &p->origin.shape.op->recipes[p->origin.recipe];
    if (!trial_run(subject, p->data, recipe, &(trial_options){.expected = p->expected}, verdict, error))
        return false;
    /* Where several discrete results are legal, the oracle has to see which the kernel took. */
    if (verdict->status == STATUS_WRONG && verdict->gate == GATE_BOUND &&
        op_shape_work(&p->origin.shape) < SECOND_OPINION_WORK)
        return trial_run(subject, p->data, recipe, NULL, verdict, error);
    return true;
}

bool periodic_case_check(periodic_case *p, const test_subject *subject, test_verdict *verdict, GError **error)
{
    if (!try_own_data(p, subject, verdict, error))
        return false;
    /* Over a long enough sum, the bounds can hide random values. The exact recipes still tell. */
    const op_def *op = p->origin.shape.op;
    for (int r = 0; verdict->status == STATUS_SKIP && r < (int)op_count_recipes(op); r++) {
        if (op->recipes[r].simple || !(op->recipes[r].step || op->recipes[r].witness))
            continue;
        g_autoptr(periodic_case) exact =
            periodic_case_new(&(op_case){.shape = p->origin.shape, .recipe = r, .seed = p->origin.seed}, error);
        if (!exact || !try_own_data(exact, subject, verdict, error))
            return false;
    }
    return true;
}
