#include "bench/cold_operands.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "bench/ring.h"
#include "op/shape.h"

enum { LAYOUTS = OP_LAYOUT_PLANES + 1, WIDEST_LOAD = 16, BLANK_BYTES = 4096 };

/* For an op that touches little of its operands, such as a lookup in a table. */
static const double MOST_BYTES = 3 * COLD_BYTES;

struct stage {
    launcher *launcher;
    const op_data *data;
    size_t copies;
    rotation *rotation;
    /* A kernel that works in place spoils its input, so it has other copies than those that only read it. */
    ring *rings[OP_MAX_OPERANDS][LAYOUTS][2];
};

struct stage_role {
    const stage *stage;
    const kernel *kernel;
    const ring *rings[OP_MAX_OPERANDS];
    dev_buffer *scratch;
    uint64_t scratch_bytes;
};

static uint64_t bound_bytes(const op_extent *extent)
{
    return MAX(round_up(op_extent_end(extent), WIDEST_LOAD), WIDEST_LOAD);
}

stage *stage_new(launcher *l, const op_data *data, dev_list *flush)
{
    double footprint = 0;
    for (size_t o = 0; o < op_count_operands(data->shape.op); o++)
        footprint += (double)bound_bytes(&data->extent[o]);
    double traffic = CLAMP(op_shape_bytes(&data->shape), 1, footprint);
    double copies = MIN(ceil(COLD_BYTES / traffic), floor(MOST_BYTES / footprint));
    stage *s = g_new(stage, 1);
    *s = (stage){l, data, (size_t)CLAMP(copies, 1, SAMPLE_MAX_RUNS)};
    s->rotation = rotation_new(s->copies, traffic, flush);
    return s;
}

void stage_free(stage *s)
{
    if (!s)
        return;
    for (int o = 0; o < OP_MAX_OPERANDS; o++)
        for (int layout = 0; layout < LAYOUTS; layout++)
            for (int spoiled = 0; spoiled < 2; spoiled++)
                ring_free(s->rings[o][layout][spoiled]);
    rotation_free(s->rotation);
    g_free(s);
}

rotation *stage_rotation(const stage *s)
{
    return s->rotation;
}

static ring *upload(const stage *s, int operand, op_layout layout, GError **error)
{
    dev_device *device = launcher_device(s->launcher);
    const op_extent *extent = &s->data->extent[operand];
    const uint8_t *rows = s->data->bytes[operand];
    uint64_t bytes = bound_bytes(extent), image_bytes = rows ? bytes : MIN(bytes, BLANK_BYTES);
    g_autofree uint8_t *image = memory_new(image_bytes, 1, s->data->shape.op->operands[operand].name, error);
    if (!image)
        return NULL;
    if (rows)
        op_rows_scatter(layout, extent, rows, image);
    return ring_new(device, image, image_bytes, bytes, s->copies, error);
}

static const ring *find_ring(stage *s, const op_contract *contract, int operand, GError **error)
{
    if (contract->in_place[operand])
        operand = contract->in_place[operand] - 1;
    bool spoiled = memchr(contract->in_place, operand + 1, sizeof contract->in_place);
    ring **slot = &s->rings[operand][contract->layout[operand]][spoiled];
    if (!*slot)
        *slot = upload(s, operand, contract->layout[operand], error);
    return *slot;
}

stage_role *stage_cast(stage *s, const kernel *k, GError **error)
{
    dev_device *device = launcher_device(s->launcher);
    stage_role role = {s, k};
    for (int o = 0; o < (int)op_count_operands(k->contract.op); o++)
        if (!(role.rings[o] = find_ring(s, &k->contract, o, error)))
            return NULL;
    if (!launch_scratch_bytes(k, dev_describe(device), &s->data->shape, &role.scratch_bytes, error) ||
        (role.scratch_bytes && !(role.scratch = dev_buffer_new(device, role.scratch_bytes, DEV_MEMORY_LOCAL, error))))
        return NULL;
    return g_memdup2(&role, sizeof role);
}

void stage_role_free(stage_role *role)
{
    if (role)
        dev_buffer_free(role->scratch);
    g_free(role);
}

static bool plan(const void *context, size_t copy, GArray *commands, GError **error)
{
    const stage_role *role = context;
    launch what = {role->kernel, &role->stage->data->shape, .scratch = {role->scratch, 0, role->scratch_bytes}};
    for (int o = 0; o < OP_MAX_OPERANDS && role->rings[o]; o++)
        what.operands[o] = ring_span(role->rings[o], copy);
    return launcher_plan(role->stage->launcher, &what, commands, error);
}

series stage_series(const stage_role *role, bool cold)
{
    return (series){launcher_device(role->stage->launcher), plan, role, cold ? role->stage->rotation : NULL};
}
