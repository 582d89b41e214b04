/* The two subjects that assay brings: a kernel on a device, and the oracle. */
#include "base/memory.h"
#include "judge/trial.h"
#include "op/shape.h"

/* A kernel's operands on its device. */
typedef struct {
    launch what;
    dev_span whole[OP_MAX_OPERANDS]; /* with the leading guard; empty for an operand that shares another's */
} placed;

static void placed_clear(placed *p)
{
    for (int o = 0; o < OP_MAX_OPERANDS; o++)
        dev_buffer_free(p->whole[o].buffer);
    dev_buffer_free(p->what.scratch.buffer);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(placed, placed_clear)

static bool upload(dev_device *device, const void *bytes, uint64_t size, dev_span *span, GError **error)
{
    *span = (dev_span){dev_buffer_new(device, size, DEV_MEMORY_LOCAL, error), 0, size};
    return span->buffer && dev_write(*span, bytes, error);
}

static bool place_scratch(dev_device *device, uint32_t poison, launch *what, GError **error)
{
    uint64_t bytes = 0;
    if (!launch_scratch_bytes(what->kernel, dev_describe(device), what->shape, &bytes, error))
        return false;
    if (bytes == 0)
        return true;
    uint64_t count = (bytes + 3) / 4;
    g_autofree uint32_t *words = memory_new(count, sizeof *words, "scratch memory", error);
    for (uint64_t i = 0; words && i < count; i++)
        words[i] = poison;
    return words && upload(device, words, 4 * count, &what->scratch, error);
}

static bool place(const test_subject *self, const op_shape *shape, const guarded_buffer *images, uint32_t poison,
                  placed *p, GError **error)
{
    dev_device *device = launcher_device(self->where);
    p->what = (launch){self->what, shape};
    if (!kernel_fits(self->what, dev_describe(device), shape, GUARD_BYTES, error))
        return false;
    int count = (int)op_count_operands(shape->op);
    for (int o = 0; o < count; o++)
        if (!self->contract->in_place[o] && !upload(device, images[o].bytes, images[o].size, &p->whole[o], error))
            return false;
    for (int o = 0; o < count; o++) {
        dev_buffer *buffer = p->whole[self->contract->in_place[o] ? self->contract->in_place[o] - 1 : o].buffer;
        p->what.operands[o] = (dev_span){buffer, images[o].bound_from, images[o].size - images[o].bound_from};
    }
    return place_scratch(device, poison, &p->what, error);
}

static bool run_kernel(const test_subject *self, const op_shape *shape, guarded_buffer *images, uint32_t poison,
                       GError **error)
{
    g_auto(placed) p = {0};
    g_autoptr(GArray) commands = g_array_new(false, true, sizeof(dev_command));
    if (!place(self, shape, images, poison, &p, error) || !launcher_plan(self->where, &p.what, commands, error))
        return false;
    if (commands->len > 0) {
        g_autoptr(dev_list) list =
            dev_list_new(launcher_device(self->where), (void *)commands->data, commands->len, false, error);
        if (!list || !dev_list_run(list, NULL, error))
            return false;
    }
    for (int o = 0; o < OP_MAX_OPERANDS; o++)
        if (p.whole[o].buffer && !dev_read(p.whole[o], images[o].bytes, error))
            return false;
    return true;
}

static bool hits_loop_limit(const test_subject *self, const op_shape *shape, const guarded_buffer *images)
{
    g_auto(placed) p = {0};
    bool hit = false;
    return dev_describe(launcher_device(self->where))->limits.loop_iterations &&
           place(self, shape, images, 0, &p, NULL) && launcher_hits_loop_limit(self->where, &p.what, &hit, NULL) && hit;
}

/* Asks the probe of the device's rounding, and assumes the usual if it cannot run. */
static bool rounds_to_nearest(launcher *l)
{
    op_case probe;
    if (!op_case_parse(&probe, "probe:function=rounding:n=256:probe:1", NULL))
        return true;
    g_autoptr(GPtrArray) kernels = kernel_candidates(dev_describe(launcher_device(l)), &probe.shape);
    if (kernels->len == 0)
        return true;
    test_subject subject = subject_on_launcher(kernels->pdata[0], l);
    test_verdict verdict;
    return !trial_run_case(&subject, &probe, NULL, &verdict, NULL) || verdict.status != STATUS_PASS ||
           verdict.max_ulp <= 0.5;
}

static void excuse_kernel(const test_subject *self, const op_shape *shape, guarded_buffer *images,
                          test_verdict *verdict)
{
    if (hits_loop_limit(self, shape, images)) {
        verdict->status = STATUS_PASS;
        verdict_conclude(verdict, STATUS_SKIP, GATE_NONE,
                         "cannot be judged here: the driver's loop limit stops a shader's loops after %u iterations in "
                         "all, and this kernel reaches it",
                         dev_describe(launcher_device(self->where))->limits.loop_iterations);
    } else if (verdict->gate == GATE_NOISE && !rounds_to_nearest(self->where)) {
        verdict->status = STATUS_PASS;
        verdict->gates &= ~(1U << GATE_NOISE);
        verdict_conclude(verdict, STATUS_PASS, GATE_NONE,
                         "the noise gate does not apply: this device truncates its sums");
    }
}

test_subject subject_on_launcher(const kernel *k, launcher *l)
{
    const dev_info *device = dev_describe(launcher_device(l));
    return (test_subject){
        .contract = &k->contract,
        .arith = kernel_arith(device->api),
        .alignment = device->limits.offset_alignment,
        .run = run_kernel,
        .excuse = excuse_kernel,
        .what = k,
        .where = l,
    };
}

static bool run_oracle(const test_subject *self G_GNUC_UNUSED, const op_shape *shape, guarded_buffer *images,
                       uint32_t poison G_GNUC_UNUSED, GError **error)
{
    g_autoptr(op_data) data = op_data_new(shape, error);
    if (!data)
        return false;
    int count = (int)op_count_operands(shape->op);
    for (int o = 0; o < count; o++) {
        const op_extent *extent = &data->extent[o];
        if (data->bytes[o])
            op_rows_gather(extent, images[o].bytes + images[o].bound_from, data->bytes[o]);
        if (!data->bytes[o] && shape->op->operands[o].role != OP_IN &&
            !(data->bytes[o] = memory_new(extent->rows, extent->row_bytes, "an output", error)))
            return false;
    }
    if (!op_execute(data, data->bytes, error))
        return false;
    for (int o = 0; o < count; o++)
        if (shape->op->operands[o].role != OP_IN)
            op_rows_scatter(OP_LAYOUT_PLAIN, &data->extent[o], data->bytes[o], images[o].bytes + images[o].bound_from);
    return true;
}

test_subject check_subject_oracle(const op_contract *contract)
{
    return (test_subject){.contract = contract, .arith = &ref_arith_opencl, .run = run_oracle};
}
