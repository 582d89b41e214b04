#include "judge/trial.h"

#include "base/memory.h"
#include "judge/guarded_operands.h"
#include "judge/judge.h"
#include "op/shape.h"

/* As an f32, and in halves as f16 or bf16, the first is a NaN and the second is huge: 0 * stale shows only under
 * NaN, and max() swallows NaN. */
static const uint32_t DEFAULT_POISON[] = {0x7FD57FD5, 0x7A5A7A5A};

static bool judge_run(const guarded_operands *s, const dense_outputs *out, const op_recipe *recipe,
                      const op_expected *known, test_verdict *verdict, GError **error)
{
    const op_contract *contract = s->subject->contract;
    g_autoptr(op_expected) own = known ? NULL : op_oracle(s->data, s->subject->arith, contract, out->of, error);
    const op_expected *expected = known ? known : own;
    if (expected)
        judge_outputs(s->data, expected, out->of, recipe, contract, verdict);
    return expected != NULL;
}

/* A later run's figures replace the first's only if they show more. */
static bool judge_later_run(const guarded_operands *s, const dense_outputs *out, const op_recipe *recipe,
                            const op_expected *known, test_verdict *verdict, GError **error)
{
    test_verdict later = {.gates = 1U << GATE_INTEGRITY};
    if (verdict->gate == GATE_INTEGRITY)
        verdict_conclude(&later, verdict->status, verdict->gate, "%s", verdict->message);
    if (!judge_run(s, out, recipe, known, &later, error))
        return false;
    if (later.wrong || (status_failed(later.status) && !status_failed(verdict->status)))
        *verdict = later;
    return true;
}

/* In a model or a benchmark, scratch is never fresh. */
static bool judge_on_used_scratch(guarded_operands *s, const dense_outputs *first, const uint32_t *poison,
                                  const op_recipe *recipe, const op_expected *known, test_verdict *verdict,
                                  GError **error)
{
    test_verdict found = {.gates = 1U << GATE_INTEGRITY};
    g_auto(dense_outputs) later = {0};
    s->reuses_scratch = true;
    if (!guarded_operands_run(s, poison[1], &later, &found, error))
        return false;
    guarded_operands_compare(s, first, &later, poison, &found);
    bool may_differ = s->subject->contract->nondeterministic || status_failed(found.status);
    if (may_differ && !judge_run(s, &later, recipe, known, &found, error))
        return false;
    if (status_failed(found.status)) {
        *verdict = found;
        g_snprintf(verdict->message, sizeof verdict->message, "with the scratch that its last run left: %s",
                   found.message);
    }
    return true;
}

static bool run_gates(guarded_operands *s, const op_recipe *recipe, const trial_options *options, test_verdict *verdict,
                      GError **error)
{
    const op_shape *shape = &s->data->shape;
    const uint32_t *poison = options->poison ? options->poison : DEFAULT_POISON;
    g_auto(dense_outputs) first = {0};
    if (!op_contract_accepts(s->subject->contract, shape, error) ||
        !memory_suffices(trial_footprint(shape), "this case", error) || !guarded_operands_allocate(s, error) ||
        !guarded_operands_run(s, poison[0], &first, verdict, error))
        return false;

    for (unsigned run = 1; run == 1 || (run < 2 + options->repeats && !status_failed(verdict->status)); run++) {
        g_auto(dense_outputs) later = {0};
        if (!guarded_operands_run(s, poison[run % 2], &later, verdict, error))
            return false;
        guarded_operands_compare(s, &first, &later, poison, verdict);
        if (run == 1 && !judge_run(s, &first, recipe, options->expected, verdict, error))
            return false;
        bool may_differ = s->subject->contract->nondeterministic || verdict->gate == GATE_INTEGRITY;
        if (may_differ && !verdict->wrong && !judge_later_run(s, &later, recipe, options->expected, verdict, error))
            return false;
    }
    if (s->scratch.needs.count && !status_failed(verdict->status) &&
        !judge_on_used_scratch(s, &first, poison, recipe, options->expected, verdict, error))
        return false;
    bool may_be_excused = options->excuses_only_noise ? verdict->gate == GATE_NOISE : status_failed(verdict->status);
    if (may_be_excused && s->subject->type->excuse) {
        guarded_operands_set(s, poison[0]);
        s->subject->type->excuse(s->subject, shape, s->after, verdict);
    }
    for (int o = 0; options->keep && o < s->count; o++)
        options->keep[o] = g_steal_pointer(&first.of[o]);
    return true;
}

double trial_footprint(const op_shape *shape)
{
    /* Two images, and a software device's copy. */
    double bytes = op_oracle_footprint(shape);
    for (int o = 0; o < (int)op_count_operands(shape->op); o++) {
        op_extent extent = op_shape_extent(shape, o);
        bytes += 3 * (double)op_extent_end(&extent);
    }
    return bytes;
}

/* Takes the error, unless the user must mend it: bad input, or a missing library. */
static bool conclude_from(GError *cause, test_verdict *verdict, GError **error)
{
    if (error_is(cause, ERROR_INPUT) || error_is(cause, ERROR_NO_DEVICE)) {
        g_propagate_error(error, cause);
        return false;
    }
    verdict_conclude(verdict, error_is(cause, ERROR_UNSUPPORTED) ? STATUS_SKIP : STATUS_CRASH, GATE_NONE, "%s",
                     cause->message);
    g_error_free(cause);
    return true;
}

bool trial_run(const test_subject *subject, const op_data *data, const op_recipe *recipe, const trial_options *options,
               test_verdict *verdict, GError **error)
{
    *verdict = (test_verdict){.gates = 1U << GATE_INTEGRITY};
    g_auto(guarded_operands) s = {.subject = subject, .data = data, .count = (int)op_count_operands(data->shape.op)};
    GError *cause = NULL;
    return run_gates(&s, recipe, options ? options : &(trial_options){0}, verdict, &cause) ||
           conclude_from(cause, verdict, error);
}

bool trial_run_case(const test_subject *subject, const op_case *c, const trial_options *options, test_verdict *verdict,
                    GError **error)
{
    *verdict = (test_verdict){0};
    GError *cause = NULL;
    g_autoptr(op_data) data =
        memory_suffices(trial_footprint(&c->shape), "this case", &cause) ? op_data_generate(c, &cause) : NULL;
    if (!data)
        return conclude_from(cause, verdict, error);
    return trial_run(subject, data, &c->shape.op->recipes[c->recipe], options, verdict, error);
}
