/* The integrity gate: guard zones, poison, and a second run. */
#include "check/trial.h"

#include <inttypes.h>
#include <string.h>

#include "base/memory.h"
#include "op/shape.h"

/* As an f32, and in halves as f16 or bf16, the first is a NaN and the second is huge: 0 * stale shows only under
 * NaN, and max() swallows NaN. */
static const uint32_t DEFAULT_POISON[] = {0x7FD57FD5, 0x7A5A7A5A};

/* Outputs get other bits, so that copying an input's guard over theirs shows. */
static const uint32_t OUTPUT_TWIST = 0x00220022;

enum { LEAST_GUARD = 1024, GUARD_ROWS = 64, WHOLE_VECTOR = 16 };

/* One run's operands. An output that overwrites an input has no image of its own. */
typedef struct {
    const check_subject *subject;
    const op_data *data;
    int count;
    const op_expected *known; /* or NULL */
    check_image before[OP_MAX_OPERANDS], after[OP_MAX_OPERANDS];
} stage;

/* One run's dense outputs. */
typedef struct {
    uint8_t *of[OP_MAX_OPERANDS];
} outputs;

static void outputs_clear(outputs *out)
{
    for (int o = 0; o < OP_MAX_OPERANDS; o++)
        g_clear_pointer(&out->of[o], g_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(outputs, outputs_clear)

static int owner_of(const stage *s, int operand)
{
    int input = s->subject->contract->in_place[operand] - 1;
    return input < 0 ? operand : input;
}

static void stage_clear(stage *s)
{
    for (int o = 0; o < s->count; o++)
        if (owner_of(s, o) == o) {
            g_free(s->before[o].bytes);
            g_free(s->after[o].bytes);
        }
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(stage, stage_clear)

static bool is_output(const stage *s, int operand)
{
    return s->data->shape.op->operands[operand].role != OP_IN;
}

static bool allocate(stage *s, GError **error)
{
    for (int o = 0; o < s->count; o++) {
        if (owner_of(s, o) != o)
            continue;
        /* The trailing guard lies inside the bound range, or a robust driver would drop an overrun unseen. It is
         * also the stale part of a cache. */
        const op_extent *extent = &s->data->extent[o];
        uint64_t guard = MIN(LEAST_GUARD + MIN(GUARD_ROWS, 2 * extent->rows) * extent->stride_bytes,
                             CHECK_GUARD_BYTES - WHOLE_VECTOR);
        uint64_t lead = MAX(s->subject->alignment, LEAST_GUARD);
        uint64_t size = (lead + op_extent_end(extent) + guard + WHOLE_VECTOR - 1) / WHOLE_VECTOR * WHOLE_VECTOR;
        s->before[o] = (check_image){memory_new(size, 1, "a guarded operand", error), size, lead};
        if (!s->before[o].bytes)
            return false;
        s->after[o] = (check_image){memory_new(size, 1, "a guarded operand", error), size, lead};
        if (!s->after[o].bytes)
            return false;
    }
    for (int o = 0; o < s->count; o++) {
        s->before[o] = s->before[owner_of(s, o)];
        s->after[o] = s->after[owner_of(s, o)];
    }
    return true;
}

static uint8_t *row_in(const check_image *image, const op_extent *extent, uint64_t row)
{
    return image->bytes + image->bound_from + extent->offset_bytes + row * extent->stride_bytes;
}

static void fill_words(uint8_t *bytes, uint64_t size, uint32_t word)
{
    for (uint64_t at = 0; at < size; at += sizeof word)
        memcpy(bytes + at, &word, sizeof word);
}

static void set_stage(stage *s, uint32_t poison)
{
    for (int o = 0; o < s->count; o++) {
        if (owner_of(s, o) != o)
            continue;
        const op_extent *extent = &s->data->extent[o];
        op_extent one_row = *extent;
        one_row.rows = 1;
        fill_words(s->before[o].bytes, s->before[o].size, is_output(s, o) ? poison ^ OUTPUT_TWIST : poison);
        for (uint64_t r = 0; s->data->bytes[o] && r < extent->rows; r++) {
            uint8_t *row = row_in(&s->before[o], extent, r);
            memcpy(row, s->data->bytes[o] + r * extent->row_bytes, extent->row_bytes);
            op_layout_apply(s->subject->contract->layout[o], &one_row, row);
        }
        memcpy(s->after[o].bytes, s->before[o].bytes, s->before[o].size);
    }
}

/* Copies the outputs out, and restores their rows so that nothing but damage is left in the images. */
static bool take_outputs(stage *s, outputs *out, GError **error)
{
    for (int o = 0; o < s->count; o++) {
        const op_extent *extent = &s->data->extent[o];
        if (!is_output(s, o))
            continue;
        if (!(out->of[o] = memory_new(extent->rows * extent->row_bytes, 1, "an output", error)))
            return false;
        for (uint64_t r = 0; r < extent->rows; r++) {
            memcpy(out->of[o] + r * extent->row_bytes, row_in(&s->after[o], extent, r), extent->row_bytes);
            memcpy(row_in(&s->after[o], extent, r), row_in(&s->before[o], extent, r), extent->row_bytes);
        }
    }
    return true;
}

static void find_damage(const stage *s, int o, check_verdict *verdict)
{
    const check_image *before = &s->before[o], *after = &s->after[o];
    if (memcmp(before->bytes, after->bytes, before->size) == 0)
        return;
    uint64_t first = 0, last = before->size - 1;
    while (before->bytes[first] == after->bytes[first])
        first++;
    while (before->bytes[last] == after->bytes[last])
        last--;
    const op_extent *extent = &s->data->extent[o];
    const char *name = s->data->shape.op->operands[o].name;
    uint64_t start = before->bound_from + extent->offset_bytes, end = before->bound_from + op_extent_end(extent);
    /* A byte of a stray value may match the poison by chance. */
    uint64_t size = ref_formats[extent->type].n_scales ? 1 : ref_formats[extent->type].block_bytes;
    first -= first % size;
    last += size - 1 - last % size;
    if (first < start)
        check_conclude(verdict, CHECK_WRONG, GATE_INTEGRITY, "it wrote up to %" PRIu64 " bytes before %s",
                       start - first, name);
    else if (last >= end)
        check_conclude(verdict, CHECK_WRONG, GATE_INTEGRITY, "it wrote up to %" PRIu64 " bytes past the end of %s",
                       last + 1 - end, name);
    else if ((first - start) % extent->stride_bytes >= extent->row_bytes)
        check_conclude(verdict, CHECK_WRONG, GATE_INTEGRITY, "it wrote into the padding after row %" PRIu64 " of %s",
                       (first - start) / extent->stride_bytes, name);
    else
        check_conclude(verdict, CHECK_WRONG, GATE_INTEGRITY, "it changed its input %s, from byte %" PRIu64, name,
                       first - start);
}

static bool run_once(stage *s, uint32_t poison, outputs *out, check_verdict *verdict, GError **error)
{
    set_stage(s, poison);
    if (!s->subject->run(s->subject, &s->data->shape, s->after, poison, error) || !take_outputs(s, out, error))
        return false;
    for (int o = 0; o < s->count; o++)
        find_damage(s, o, verdict);
    return true;
}

/* No value that a kernel writes can equal both poisons. */
static void compare_runs(const stage *s, const outputs *a, const outputs *b, const uint32_t poison[2],
                         check_verdict *verdict)
{
    for (int o = 0; o < s->count; o++) {
        const op_extent *extent = &s->data->extent[o];
        uint64_t size = ref_formats[extent->type].block_bytes, bytes = extent->rows * extent->row_bytes;
        if (!a->of[o] || memcmp(a->of[o], b->of[o], bytes) == 0)
            continue;
        const uint32_t words[2] = {poison[0] ^ OUTPUT_TWIST, poison[1] ^ OUTPUT_TWIST};
        uint64_t unwritten = 0, unsteady = 0, first = 0;
        for (uint64_t at = 0; at < bytes; at += size) {
            if (memcmp(a->of[o] + at, b->of[o] + at, size) == 0)
                continue;
            uint64_t place =
                extent->offset_bytes + at / extent->row_bytes * extent->stride_bytes + at % extent->row_bytes;
            if (size <= 4 && memcmp(a->of[o] + at, (const uint8_t *)&words[0] + place % 4, size) == 0 &&
                memcmp(b->of[o] + at, (const uint8_t *)&words[1] + place % 4, size) == 0)
                unwritten++;
            else if (unsteady++ == 0)
                first = at / size;
        }
        const char *name = s->data->shape.op->operands[o].name;
        verdict->unwritten = verdict->unwritten ? verdict->unwritten : unwritten;
        if (unwritten)
            check_conclude(verdict, CHECK_WRONG, GATE_INTEGRITY,
                           "%" PRIu64 " of %" PRIu64 " elements of %s were never written", unwritten, bytes / size,
                           name);
        else if (!s->subject->contract->nondeterministic)
            check_conclude(verdict, CHECK_WRONG, GATE_INTEGRITY,
                           "a second run gave other bits in %" PRIu64 " of %" PRIu64 " elements, first in %s[%" PRIu64
                           "]: it reads memory that is not its input, or has a race",
                           unsteady, bytes / size, name, first);
    }
}

static bool judge_run(const stage *s, const outputs *out, const op_recipe *recipe, check_verdict *verdict,
                      GError **error)
{
    const op_contract *contract = s->subject->contract;
    g_autoptr(op_expected) own = s->known ? NULL : op_oracle(s->data, s->subject->arith, contract, out->of, error);
    const op_expected *expected = s->known ? s->known : own;
    if (expected)
        check_judge(s->data, expected, out->of, recipe, contract, verdict);
    return expected != NULL;
}

/* A later run's figures replace the first's only if they show more. */
static bool judge_later_run(const stage *s, const outputs *out, const op_recipe *recipe, check_verdict *verdict,
                            GError **error)
{
    check_verdict later = {.gates = 1U << GATE_INTEGRITY};
    if (verdict->gate == GATE_INTEGRITY)
        check_conclude(&later, verdict->status, verdict->gate, "%s", verdict->message);
    if (!judge_run(s, out, recipe, &later, error))
        return false;
    if (later.wrong || (check_failed(later.status) && !check_failed(verdict->status)))
        *verdict = later;
    return true;
}

static bool run_gates(stage *s, const op_recipe *recipe, const check_trial_options *options, check_verdict *verdict,
                      GError **error)
{
    const op_shape *shape = &s->data->shape;
    const uint32_t *poison = options->poison ? options->poison : DEFAULT_POISON;
    g_auto(outputs) first = {0};
    if (!op_contract_accepts(s->subject->contract, shape, error) ||
        !memory_suffices(check_trial_footprint(shape), "this case", error) || !allocate(s, error) ||
        !run_once(s, poison[0], &first, verdict, error))
        return false;

    for (unsigned run = 1; run == 1 || (run < 2 + options->repeats && !check_failed(verdict->status)); run++) {
        g_auto(outputs) later = {0};
        if (!run_once(s, poison[run % 2], &later, verdict, error))
            return false;
        compare_runs(s, &first, &later, poison, verdict);
        if (run == 1 && !judge_run(s, &first, recipe, verdict, error))
            return false;
        bool may_differ = s->subject->contract->nondeterministic || verdict->gate == GATE_INTEGRITY;
        if (may_differ && !verdict->wrong && !judge_later_run(s, &later, recipe, verdict, error))
            return false;
    }
    if (check_failed(verdict->status) && s->subject->excuse) {
        set_stage(s, poison[0]);
        s->subject->excuse(s->subject, shape, s->after, verdict);
    }
    for (int o = 0; options->keep && o < s->count; o++)
        options->keep[o] = g_steal_pointer(&first.of[o]);
    return true;
}

double check_trial_footprint(const op_shape *shape)
{
    /* Two images, and a software device's copy. */
    double bytes = op_oracle_footprint(shape);
    for (int o = 0; o < (int)op_count_operands(shape->op); o++) {
        op_extent extent = op_shape_extent(shape, o);
        bytes += 3 * (double)op_extent_end(&extent);
    }
    return bytes;
}

/* Takes the error, unless it is the user's. */
static bool conclude_from(GError *cause, check_verdict *verdict, GError **error)
{
    if (error_is(cause, ERROR_INPUT)) {
        g_propagate_error(error, cause);
        return false;
    }
    check_conclude(verdict, error_is(cause, ERROR_UNSUPPORTED) ? CHECK_SKIP : CHECK_CRASH, GATE_NONE, "%s",
                   cause->message);
    g_error_free(cause);
    return true;
}

bool check_trial(const check_subject *subject, const op_data *data, const op_recipe *recipe,
                 const check_trial_options *options, check_verdict *verdict, GError **error)
{
    *verdict = (check_verdict){.gates = 1U << GATE_INTEGRITY};
    g_auto(stage) s = {subject, data, (int)op_count_operands(data->shape.op), options ? options->expected : NULL};
    GError *cause = NULL;
    return run_gates(&s, recipe, options ? options : &(check_trial_options){0}, verdict, &cause) ||
           conclude_from(cause, verdict, error);
}

bool check_trial_case(const check_subject *subject, const op_case *c, const check_trial_options *options,
                      check_verdict *verdict, GError **error)
{
    *verdict = (check_verdict){0};
    GError *cause = NULL;
    g_autoptr(op_data) data =
        memory_suffices(check_trial_footprint(&c->shape), "this case", &cause) ? op_data_generate(c, &cause) : NULL;
    if (!data)
        return conclude_from(cause, verdict, error);
    return check_trial(subject, data, &c->shape.op->recipes[c->recipe], options, verdict, error);
}
