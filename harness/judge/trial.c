#include "judge/trial.h"

#include "base/memory.h"
#include "judge/guarded_operands.h"
#include "judge/judge.h"
#include "judge/tiled_trial.h"
#include "op/generate.h"
#include "op/pick.h"
#include "op/shape.h"
#include "op/sweep.h"

/* As an f32, and in halves as f16 or bf16, the first is a NaN and the second is huge: 0 * stale shows only under
 * NaN, and max() swallows NaN. */
const uint32_t TRIAL_POISON[2] = {0x7FD57FD5, 0x7A5A7A5A};

static const double AFFORDABLE_WORK = 1e9, AFFORDABLE_BYTES = 3e9;

/* Outputs that would be right under one more waiver fail at that edge alone. */
static void find_edge(const guarded_operands *s, const dense_outputs *out, const op_recipe *recipe,
                      test_verdict *verdict)
{
    const op_contract *contract = s->subject->contract;
    for (op_edge edge = 0; edge < OP_EDGE_COUNT && !verdict->edge; edge++) {
        if (!op_demand_at(contract->op, edge).always_fails || op_edges_have(contract->waived, edge))
            continue;
        op_contract lenient = *contract;
        lenient.waived |= 1U << edge;
        g_autoptr(op_expected) expected = op_oracle(s->data, s->subject->arith, &lenient, out->of, NULL);
        test_verdict second = {0};
        if (expected)
            judge_outputs(s->data, expected, out->of, recipe, &lenient, &second);
        if (expected && !status_failed(second.status))
            verdict->edge = edge;
    }
}

static bool judge_run(const guarded_operands *s, const dense_outputs *out, const op_recipe *recipe,
                      const op_expected *known, test_verdict *verdict, GError **error)
{
    const op_contract *contract = s->subject->contract;
    g_autoptr(op_expected) own = known ? NULL : op_oracle(s->data, s->subject->arith, contract, out->of, error);
    const op_expected *expected = known ? known : own;
    if (!expected)
        return false;
    judge_outputs(s->data, expected, out->of, recipe, contract, verdict);
    if (own && verdict->wrong && verdict->gate != GATE_INTEGRITY)
        find_edge(s, out, recipe, verdict);
    return true;
}

/* A later run's figures replace the first's only if they show more. */
static bool judge_later_run(const guarded_operands *s, const dense_outputs *out, const op_recipe *recipe,
                            const op_expected *known, test_verdict *verdict, GError **error)
{
    test_verdict later = {.gates = 1U << GATE_INTEGRITY};
    if (verdict->gate == GATE_INTEGRITY)
        verdict_conclude(&later, verdict->status, verdict->gate, "%s", verdict_message(verdict));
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
        verdict_reword(verdict, "with the scratch that its last run left: %s", verdict_message(&found));
    }
    return true;
}

static bool run_gates(guarded_operands *s, const op_recipe *recipe, const trial_options *options, test_verdict *verdict,
                      GError **error)
{
    const op_shape *shape = &s->data->shape;
    const uint32_t *poison = options->poison ? options->poison : TRIAL_POISON;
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

/* One run is enough here, since the case's own values have been through the integrity gate. `failed` stays true if the
 * failure is then put down to the driver. */
static bool run_launch(const test_subject *subject, const op_data *data, const trial_options *options,
                       dense_outputs *out, test_verdict *verdict, bool *failed, GError **error)
{
    static const op_recipe few_terms = {.witness = true};
    g_auto(guarded_operands) s = {.subject = subject, .data = data, .count = (int)op_count_operands(data->shape.op)};
    uint32_t poison = (options->poison ? options->poison : TRIAL_POISON)[0];
    if (!guarded_operands_allocate(&s, error) || !guarded_operands_run(&s, poison, out, verdict, error) ||
        !judge_run(&s, out, &few_terms, NULL, verdict, error))
        return false;
    *failed = status_failed(verdict->status);
    if (*failed && !options->excuses_only_noise && subject->type->excuse) {
        guarded_operands_set(&s, poison);
        subject->type->excuse(subject, &data->shape, s.after, verdict);
    }
    return true;
}

static void name_launch(test_verdict *verdict, size_t launch)
{
    const char *kind = launch ? "where few terms are not 0" : "whose sums need all the bits that `rounds` declares";
    verdict_reword(verdict, "%s (in extra launch %zu, %s)", verdict_message(verdict), launch + 1, kind);
}

static void keep_failed_launch(const trial_options *options, op_data **data, dense_outputs *out)
{
    if (!options->failed_launch)
        return;
    *options->failed_launch = g_steal_pointer(data);
    for (int o = 0; options->keep && o < OP_MAX_OPERANDS; o++) {
        g_free(options->keep[o]);
        options->keep[o] = g_steal_pointer(&out->of[o]);
    }
}

/* The launches for narrow sums (op/sweep.h). They judge a case whose own values proved nothing, and may fail any. */
static bool run_sweep(const test_subject *subject, const op_data *first, const op_recipe *recipe,
                      const trial_options *options, test_verdict *verdict, GError **error)
{
    /* A caller that brings the oracle's answer for a huge shape cannot afford the oracle itself. */
    bool affordable = !options->expected || op_shape_work(&first->shape) < AFFORDABLE_WORK;
    if (!affordable || !op_sweep_applies(subject->contract, &first->shape, recipe, verdict_proves_nothing(verdict)) ||
        (verdict->status != STATUS_PASS && !verdict_proves_nothing(verdict)))
        return true;
    op_sweep sweep = {.contract = subject->contract};
    size_t last = 1;
    for (; sweep.launch <= last; sweep.launch++) {
        if (!op_sweep_generate(&sweep, first, error))
            return false;
        g_autoptr(op_data) data = sweep.data;
        if (sweep.launch == 1)
            last = op_sweep_last(&sweep, recipe);
        g_auto(dense_outputs) out = {0};
        test_verdict v = {.gates = verdict->gates};
        bool failed = false;
        if (!run_launch(subject, data, options, &out, &v, &failed, error))
            return false;
        if (failed) {
            *verdict = v;
            if (status_failed(v.status))
                name_launch(verdict, sweep.launch);
            keep_failed_launch(options, &data, &out);
            return true;
        }
        if (verdict_proves_nothing(&v))
            continue;
        if (verdict_proves_nothing(verdict)) {
            *verdict = v;
            verdict_conclude(
                verdict, STATUS_PASS, GATE_NONE,
                "judged on few live terms, since the declared roundings may overflow on its own values, or hide them");
        }
        verdict->gates |= v.gates;
    }
    if (verdict->status == STATUS_PASS && last < sweep.needed && op_sweep_is_thorough(first->shape.op, recipe))
        verdict_conclude(verdict, STATUS_PASS, GATE_NONE,
                         "only %zu of the %zu launches ran that would try every term of sums this long", last,
                         sweep.needed);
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
    test_status status = STATUS_CRASH;
    if (error_is(cause, ERROR_UNSUPPORTED))
        status = STATUS_SKIP;
    else if (error_is(cause, ERROR_WRONG))
        status = STATUS_WRONG;
    verdict_conclude(verdict, status, GATE_NONE, "%s", cause->message);
    g_error_free(cause);
    return true;
}

bool trial_run(const test_subject *subject, const op_data *data, const op_recipe *recipe, const trial_options *options,
               test_verdict *verdict, GError **error)
{
    *verdict = (test_verdict){.gates = 1U << GATE_INTEGRITY};
    g_auto(guarded_operands) s = {.subject = subject, .data = data, .count = (int)op_count_operands(data->shape.op)};
    GError *cause = NULL;
    const trial_options defaults = {0};
    options = options ? options : &defaults;
    bool ran =
        run_gates(&s, recipe, options, verdict, &cause) && run_sweep(subject, data, recipe, options, verdict, &cause);
    return ran || conclude_from(cause, verdict, error);
}

double trial_case_footprint(const op_case *c)
{
    return tiled_trial_applies(c) ? tiled_trial_footprint(&c->shape) : trial_footprint(&c->shape);
}

/* The whole oracle tells which elements are wrong. */
static bool wants_whole_oracle(const op_case *c, const test_verdict *verdict)
{
    double footprint = trial_footprint(&c->shape);
    return status_failed(verdict->status) && footprint < AFFORDABLE_BYTES &&
           op_shape_work(&c->shape) < 4 * AFFORDABLE_WORK && memory_suffices(footprint, "", NULL);
}

/* The failure stands, even if the whole oracle's trial has other launches and does not meet it. */
static bool explain_tiled_failure(const test_subject *subject, const op_case *c, const trial_options *options,
                                  test_verdict *verdict, GError **error)
{
    g_autoptr(op_data) data = op_data_generate(c, NULL);
    test_verdict whole = {0};
    if (data && !trial_run(subject, data, &c->shape.op->recipes[c->recipe], options, &whole, error))
        return false;
    if (status_failed(whole.status))
        *verdict = whole;
    return true;
}

bool trial_run_case(const test_subject *subject, const op_case *c, const trial_options *options, test_verdict *verdict,
                    GError **error)
{
    *verdict = (test_verdict){0};
    GError *cause = NULL;
    /* Before the data is made, which may take most of the host's memory. */
    if (!op_contract_accepts(subject->contract, &c->shape, &cause) || !subject_fits(subject, &c->shape, &cause) ||
        !memory_suffices(trial_case_footprint(c), "this case", &cause))
        return conclude_from(cause, verdict, error);
    if (tiled_trial_applies(c)) {
        if (!tiled_trial_run(subject, c, TRIAL_POISON[0], verdict, &cause))
            return conclude_from(cause, verdict, error);
        if (!wants_whole_oracle(c, verdict))
            return true;
        return explain_tiled_failure(subject, c, options, verdict, error);
    }
    g_autoptr(op_data) data = op_data_generate(c, &cause);
    if (!data)
        return conclude_from(cause, verdict, error);
    return trial_run(subject, data, op_case_gates(c), options, verdict, error);
}
