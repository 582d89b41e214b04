#include "judge/prepared_runs.h"

#include "base/memory.h"
#include "kernel/view.h"

typedef struct {
    workload base;
    workload *timed;
    launcher *launcher;
    launch what;
    const ring *operands[OP_MAX_OPERANDS];
    ring *scratch[MAX_SCRATCH]; /* with one copy, unless the timed passes find prepared weights in it */
    uint64_t bytes[MAX_SCRATCH];
} prepared_runs;

static void free_runs(workload *self)
{
    prepared_runs *r = (prepared_runs *)self;
    workload_free(r->timed);
    for (size_t i = 0; i < MAX_SCRATCH; i++)
        ring_free(r->scratch[i]);
    g_free(r);
}

static dev_span scratch_of(const prepared_runs *r, size_t index, size_t copy)
{
    return ring_span(r->scratch[index], copy % ring_count(r->scratch[index]));
}

static bool plan_stage(const prepared_runs *r, launch_stage stage, size_t copy, GArray *commands, GError **error)
{
    dev_span scratch[MAX_SCRATCH] = {0};
    launch what = r->what;
    what.stage = stage;
    what.scratch_apart = scratch;
    for (int o = 0; o < OP_MAX_OPERANDS && r->operands[o]; o++)
        what.operands[o] = ring_span(r->operands[o], copy);
    for (size_t i = 0; i < MAX_SCRATCH && r->scratch[i]; i++)
        scratch[i] = scratch_of(r, i, copy);
    return launcher_plan(r->launcher, &what, commands, error);
}

static bool plan_timed_run(const void *context, size_t copy, GArray *commands, GError **error)
{
    return plan_stage(context, LAUNCH_PREPARED, copy, commands, error);
}

static uint8_t *host_buffer(GPtrArray *memory, uint64_t bytes, GError **error)
{
    uint8_t *buffer = memory_new(bytes, 1, "prepared weights", error);
    g_ptr_array_add(memory, buffer);
    return buffer;
}

static bool upload_views(const prepared_runs *r, size_t copy, GError **error)
{
    const kernel *k = r->what.kernel;
    g_autoptr(GPtrArray) memory = g_ptr_array_new_with_free_func(g_free);
    uint8_t *operands[OP_MAX_OPERANDS] = {0}, *views[MAX_SCRATCH] = {0};
    for (size_t i = 0; i < MAX_SCRATCH; i++) {
        if (!k->manifest->views[i])
            continue;
        int o = k->manifest->views[i]->operand;
        dev_span weights = ring_span(r->operands[o], copy);
        if (!operands[o]) {
            operands[o] = host_buffer(memory, weights.bytes, error);
            if (!operands[o] || !dev_read(weights, operands[o], error))
                return false;
        }
        views[i] = host_buffer(memory, r->bytes[i], error);
        if (!views[i])
            return false;
    }
    const dev_info *device = dev_describe(launcher_device(r->launcher));
    if (!views_fill(&(expression_scope){.kernel = k, .device = device, .shape = r->what.shape}, operands, views, error))
        return false;
    for (size_t i = 0; i < MAX_SCRATCH; i++)
        if (views[i] && !dev_write(scratch_of(r, i, copy), views[i], error))
            return false;
    return true;
}

static bool run_commands(const prepared_runs *r, const GArray *commands, GError **error)
{
    if (!commands->len)
        return true;
    g_autoptr(dev_list) list =
        dev_list_new(launcher_device(r->launcher), (dev_command *)commands->data, commands->len, false, error);
    return list && dev_list_run(list, NULL, error);
}

static bool prepare_copy(workload *self, size_t copy, GError **error)
{
    const prepared_runs *r = (prepared_runs *)self;
    g_autoptr(GArray) commands = g_array_new(false, false, sizeof(dev_command));
    return upload_views(r, copy, error) && plan_stage(r, LAUNCH_PREPARING, copy, commands, error) &&
           run_commands(r, commands, error);
}

static bool spread_first_copy(const prepared_runs *r, GError **error)
{
    g_autoptr(GArray) commands = g_array_new(false, false, sizeof(dev_command));
    for (size_t i = 0; i < MAX_SCRATCH && r->scratch[i]; i++)
        for (size_t copy = 1; copy < ring_count(r->scratch[i]); copy++) {
            dev_command command = {
                .action = DEV_COPY, .independent = copy > 1, .spans = {scratch_of(r, i, 0), scratch_of(r, i, copy)}};
            g_array_append_val(commands, command);
        }
    return run_commands(r, commands, error);
}

static bool run_timed(workload *self, workload_batch batch, workload_time *time, GError **error)
{
    workload *timed = ((prepared_runs *)self)->timed;
    return timed->run(timed, batch, time, error);
}

static uint32_t bound_when_timed(const kernel_manifest *manifest)
{
    uint32_t scratch = 0;
    for (const pass *p = manifest->passes; p < manifest->passes + manifest->n_passes; p++)
        for (size_t slot = 0; !p->prepares && slot < p->slots.count; slot++)
            scratch |= p->bindings[slot].kind == BIND_SCRATCH ? 1U << p->bindings[slot].index : 0;
    return scratch;
}

workload *prepared_runs_new(launcher *l, const kernel *k, const op_shape *shape, const ring *const *operands,
                            GError **error)
{
    prepared_runs *r = g_new(prepared_runs, 1);
    *r = (prepared_runs){.base = {.run = run_timed, .prepare = prepare_copy, .free = free_runs},
                         .launcher = l,
                         .what = {.kernel = k, .shape = shape}};
    g_autoptr(workload) runs = &r->base;
    dev_device *device = launcher_device(l);
    for (size_t o = 0; o < op_count_operands(shape->op); o++)
        r->operands[o] = operands[o];
    if (!launch_scratch_sizes(k, dev_describe(device), shape, r->bytes, error))
        return NULL;
    uint32_t cold = k->manifest->prepared & bound_when_timed(k->manifest);
    for (size_t i = 0; i < k->manifest->scratch.count; i++) {
        static const uint32_t zeros[4];
        r->scratch[i] =
            ring_new(device, zeros, sizeof zeros, r->bytes[i], cold >> i & 1 ? ring_count(operands[0]) : 1, error);
        if (!r->scratch[i])
            return NULL;
    }
    if (!prepare_copy(runs, 0, error) || !spread_first_copy(r, error))
        return NULL;
    r->timed = workload_on_device(device, plan_timed_run, r, NULL);
    return g_steal_pointer(&runs);
}
