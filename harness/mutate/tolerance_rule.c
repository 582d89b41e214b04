#include "mutate/tolerance_rule.h"

#include <float.h>
#include <string.h>

#include "base/memory.h"
#include "op/shape.h"

const char *const tolerance_rule_names[] = {"test-backend-ops", "allclose", NULL};

static const double RELATIVE_TOLERANCE = 1e-3, ABSOLUTE_TOLERANCE = 1e-3;

enum { SENTINEL_BYTES = 1024 * sizeof(float), WHOLE_VECTOR = 16, FILLER_FLOATS = 1021 };

static double nmse_limit(const op_def *op)
{
    static const struct {
        const char *ops;
        double limit;
    } limits[] = {{"softmax", 1e-6}, {"*gemv*", 5e-4}, {"*gemm*", 5e-4}, {"*attention*", 5e-4}};
    for (size_t i = 0; i < G_N_ELEMENTS(limits); i++)
        if (g_pattern_match_simple(limits[i].ops, op->name))
            return limits[i].limit;
    return 1e-7;
}

static void fill_uniform(ref_type type, uint64_t count, rng *r, uint8_t *bytes)
{
    const ref_format *format = &ref_formats[type];
    if (!format->n_scales || !format->encode) {
        op_draw_fill((op_draw){0}, type, count, r, bytes);
        return;
    }
    float values[REF_LARGEST_BLOCK];
    for (uint64_t block = 0; block < count / format->block_values; block++) {
        op_draw_fill((op_draw){0}, REF_F32, format->block_values, r, (uint8_t *)values);
        format->encode(values, 1, bytes + block * format->block_bytes);
    }
}

op_data *tolerance_rule_data(const op_shape *shape, uint64_t seed, GError **error)
{
    op_data *data = op_data_new(shape, error);
    rng r = rng_stream(seed, "rival"); /* published scores rest on the values that this label gives */
    for (int o = 0; data && o < OP_MAX_OPERANDS; o++)
        if (data->bytes[o])
            fill_uniform(data->extent[o].type, data->extent[o].rows * data->extent[o].cols, &r, data->bytes[o]);
    if (data && shape->op->finish)
        shape->op->finish(data, &r);
    return data;
}

/* Each operand lies between two sentinels. All that is no input holds floats from [-1, 1]. */
typedef struct {
    guarded_buffer buffers[OP_MAX_OPERANDS];
    uint8_t *owned[OP_MAX_OPERANDS], *outputs[OP_MAX_OPERANDS];
    float filler[OP_MAX_OPERANDS][FILLER_FLOATS];
} tensors;

static void tensors_free(tensors *t)
{
    for (int o = 0; o < OP_MAX_OPERANDS; o++) {
        g_free(t->owned[o]);
        g_free(t->outputs[o]);
    }
    g_free(t);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tensors, tensors_free)

static bool lay_out(tensors *t, const test_subject *subject, const op_data *data, int o, GError **error)
{
    op_extent extent = data->extent[o];
    uint64_t lead = MAX(subject->device.info.limits.offset_alignment, SENTINEL_BYTES);
    uint64_t size =
        round_up(lead + op_contract_buffer_end(subject->contract, data->extent, o) + SENTINEL_BYTES, WHOLE_VECTOR);
    t->owned[o] = memory_new(size, 1, "an operand", error);
    if (!t->owned[o])
        return false;
    t->buffers[o] = (guarded_buffer){.bytes = t->owned[o], .size = size, .bound_from = lead};
    op_draw_fill((op_draw){0}, REF_F32, FILLER_FLOATS, &(rng){o}, (uint8_t *)t->filler[o]);
    for (uint64_t at = 0; at < size; at += sizeof t->filler[o])
        memcpy(t->owned[o] + at, t->filler[o], MIN(sizeof t->filler[o], size - at));
    if (data->bytes[o])
        op_rows_scatter(subject->contract->layout[o], &extent, data->bytes[o], t->owned[o] + lead);
    return true;
}

static bool is_filler(const tensors *t, int o, uint64_t from, uint64_t to)
{
    while (from < to && t->owned[o][from] == ((const uint8_t *)t->filler[o])[from % sizeof t->filler[o]])
        from++;
    return from == to;
}

static bool take_output(tensors *t, const op_extent *extent, int o, GError **error)
{
    t->outputs[o] = memory_new(extent->rows * extent->row_bytes, 1, "an output", error);
    if (t->outputs[o])
        op_rows_gather(extent, t->buffers[o].bytes + t->buffers[o].bound_from, t->outputs[o]);
    return t->outputs[o] != NULL;
}

static unsigned compare(const op_def *op, const op_extent *extent, const uint8_t *output, const ref_value *expected)
{
    double squared_error = 0, squares = 0;
    bool special = false, far = false;
    for (uint64_t i = 0; i < extent->rows * extent->cols; i++) {
        uint8_t stored[sizeof(float)];
        ref_store(extent->type, stored, 0, expected[i].value);
        double got = ref_load(extent->type, output, i), want = ref_load(extent->type, stored, 0);
        if (got == want && isinf(got))
            continue;
        special |= !(fabs(got) < FLT_MAX && fabs(want) < FLT_MAX);
        far |= !(fabs(got - want) <= ABSOLUTE_TOLERANCE + RELATIVE_TOLERANCE * fabs(want));
        squared_error += (got - want) * (got - want);
        squares += got * got;
    }
    bool too_noisy = special || squared_error > nmse_limit(op) * squares;
    return (too_noisy ? 1U << RULE_BACKEND_OPS : 0) | (far ? 1U << RULE_ALLCLOSE : 0);
}

bool tolerance_rule_judge(const test_subject *subject, const op_data *data, const op_expected *expected,
                          unsigned *objections, GError **error)
{
    const op_def *op = data->shape.op;
    const uint8_t *in_place = subject->contract->in_place;
    int count = (int)op_count_operands(op);
    g_autoptr(tensors) t = g_new0(tensors, 1);
    for (int o = 0; o < count; o++)
        if (!in_place[o] && !lay_out(t, subject, data, o, error))
            return false;
    for (int o = 0; o < count; o++)
        t->buffers[o] = t->buffers[in_place[o] ? in_place[o] - 1 : o];
    if (!subject->type->run(subject, &data->shape, t->buffers, 0, error))
        return false;

    *objections = 0;
    for (int o = 0; o < count; o++) {
        const guarded_buffer *buffer = &t->buffers[o];
        if (t->owned[o] &&
            !(is_filler(t, o, 0, buffer->bound_from) &&
              is_filler(t, o, buffer->bound_from + op_contract_buffer_end(subject->contract, data->extent, o),
                        buffer->size)))
            *objections |= 1U << RULE_BACKEND_OPS;
        if (op->operands[o].role != OP_IN && !take_output(t, &data->extent[o], o, error))
            return false;
    }
    g_autoptr(op_expected) own =
        expected ? NULL : op_oracle(data, subject->arith, subject->contract, t->outputs, error);
    expected = expected ? expected : own;
    for (int o = 0; expected && o < count; o++)
        if (expected->out[o])
            *objections |= compare(op, &data->extent[o], t->outputs[o], expected->out[o]);
    return expected != NULL;
}
