#include "bench/cold_operands.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "op/shape.h"

enum { WIDEST_LOAD = 16, BLANK_BYTES = 4096, CACHE_LINE = 64 };

/* For an op that touches little of its operands, such as a lookup in a table. */
static const double MOST_BYTES = 3 * COLD_BYTES;

static uint64_t bound_bytes(const op_extent *extent)
{
    return MAX(round_up(op_extent_end(extent), WIDEST_LOAD), WIDEST_LOAD);
}

static int owner_of(const op_contract *contract, int operand)
{
    return contract->in_place[operand] ? contract->in_place[operand] - 1 : operand;
}

static uint64_t buffer_bytes(const cold_operands *cold, const op_contract *contract, int operand)
{
    return MAX(round_up(op_contract_buffer_end(contract, cold->data->extent, operand), WIDEST_LOAD), WIDEST_LOAD);
}

cold_operands *cold_operands_new(const subject_type *type, const op_data *data, workload *flush)
{
    double footprint = 0;
    for (size_t o = 0; o < op_count_operands(data->shape.op); o++)
        footprint += (double)bound_bytes(&data->extent[o]);
    double traffic = CLAMP(op_shape_bytes(&data->shape), 1, footprint);
    double count = flush ? MIN(ceil(COLD_BYTES / traffic), floor(MOST_BYTES / footprint)) : 1;
    cold_operands *cold = g_new(cold_operands, 1);
    *cold = (cold_operands){.data = data, .count = (size_t)CLAMP(count, 1, SAMPLE_MAX_RUNS)};
    cold->rotation = rotation_new(cold->count, traffic, flush);
    cold->owned = g_ptr_array_new_with_free_func(type->free_copies);
    return cold;
}

void cold_operands_free(cold_operands *cold)
{
    g_ptr_array_unref(cold->owned);
    g_free(cold->rotation);
    g_free(cold);
}

static void *make_copies(const cold_operands *cold, const test_subject *s, int operand, GError **error)
{
    const op_extent *extent = &cold->data->extent[operand];
    const uint8_t *rows = cold->data->bytes[operand];
    uint64_t bytes = buffer_bytes(cold, s->contract, operand), pattern_bytes = rows ? bytes : MIN(bytes, BLANK_BYTES);
    g_autofree uint8_t *pattern = memory_new(pattern_bytes, 1, s->contract->op->operands[operand].name, error);
    if (!pattern)
        return NULL;
    if (rows)
        op_rows_scatter(s->contract->layout[operand], extent, rows, pattern);
    return s->type->copy(s, pattern, pattern_bytes, bytes, cold->count, error);
}

static bool run_on_copies(workload *self, workload_batch batch, workload_time *time, GError **error)
{
    cold_workload *w = (cold_workload *)self;
    for (size_t i = 0; i < batch.runs; i++)
        w->cold->last_user[(batch.first + i) % batch.copies] = w;
    return w->runs->run(w->runs, batch, time, error);
}

static void free_workload(workload *self)
{
    cold_workload *w = (cold_workload *)self;
    for (size_t copy = 0; copy < w->cold->count; copy++)
        if (w->cold->last_user[copy] == w)
            w->cold->last_user[copy] = NULL;
    workload_free(w->runs);
    g_free(w);
}

cold_workload *cold_workload_new(cold_operands *cold, const test_subject *s, GError **error)
{
    const op_contract *contract = s->contract;
    cold_workload w = {.base = {.run = run_on_copies, .free = free_workload}, .cold = cold, .subject = s};
    for (int o = 0; o < (int)op_count_operands(contract->op); o++) {
        int owner = owner_of(contract, o);
        const uint8_t *overwriter = memchr(contract->in_place, owner + 1, sizeof contract->in_place);
        int spoiled = overwriter ? 1 + (int)(overwriter - contract->in_place) : 0;
        if (overwriter && cold->data->extent[owner].type == REF_I32)
            return fail_null(error, ERROR_UNSUPPORTED, "it overwrites %s, whose indices the next run would need",
                             contract->op->operands[owner].name);
        void **kept = &cold->copies[owner][contract->layout[owner]][spoiled];
        if (!*kept) {
            *kept = make_copies(cold, s, owner, error);
            if (!*kept)
                return NULL;
            g_ptr_array_add(cold->owned, *kept);
        }
        w.copies[o] = *kept;
    }
    w.runs = s->type->time(s, &cold->data->shape, w.copies, error);
    return w.runs ? g_memdup2(&w, sizeof w) : NULL;
}

static uint8_t *binding_new(const cold_workload *w, int operand, GError **error)
{
    const op_contract *contract = w->subject->contract;
    uint64_t bytes = buffer_bytes(w->cold, contract, operand);
    return memory_new(bytes, 1, contract->op->operands[operand].name, error);
}

uint8_t *cold_workload_read(const cold_workload *w, size_t copy, int operand, GError **error)
{
    g_autofree uint8_t *binding = binding_new(w, operand, error);
    if (!binding || !w->subject->type->read_copy(w->copies[operand], copy, binding, error))
        return NULL;
    op_rows_gather(&w->cold->data->extent[operand], binding, binding);
    return g_steal_pointer(&binding);
}

bool cold_workload_write(const cold_workload *w, size_t copy, int operand, const uint8_t *rows, GError **error)
{
    g_autofree uint8_t *binding = binding_new(w, operand, error);
    if (!binding)
        return false;
    op_rows_scatter(w->subject->contract->layout[operand], &w->cold->data->extent[operand], rows, binding);
    if (!w->subject->type->write_copy(w->copies[operand], copy, binding, error))
        return false;
    bool is_weights = op_is_weights(&w->subject->contract->op->operands[operand]);
    return !is_weights || !w->runs->prepare || w->runs->prepare(w->runs, copy, error);
}

typedef struct {
    workload base;
    uint8_t bytes[];
} host_flush;

static bool flush_host(workload *self, workload_batch batch G_GNUC_UNUSED, workload_time *time G_GNUC_UNUSED,
                       GError **error G_GNUC_UNUSED)
{
    for (size_t at = 0; at < (size_t)COLD_BYTES; at += CACHE_LINE)
        ((host_flush *)self)->bytes[at]++;
    return true;
}

workload *cold_host_flush_new(GError **error)
{
    host_flush *flush = memory_new(1, sizeof *flush + (size_t)COLD_BYTES, "a flush of the caches", error);
    if (!flush)
        return NULL;
    flush->base = (workload){.run = flush_host, .free = (void (*)(workload *))g_free};
    return &flush->base;
}
