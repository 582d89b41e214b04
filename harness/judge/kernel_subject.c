#include "judge/kernel_subject.h"

#include "base/memory.h"
#include "base/text.h"
#include "device/restriction.h"
#include "judge/prepared_runs.h"
#include "judge/ring.h"
#include "judge/trial.h"
#include "kernel/manifest.h"
#include "kernel/view.h"
#include "op/pick.h"
#include "op/shape.h"

/* No sound invocation loops this many times as often as its whole case has work. */
enum { RUNAWAY_FACTOR = 16 };

G_STATIC_ASSERT((int)MAX_SCRATCH <= (int)MOST_SCRATCH_BUFFERS);

static bool fits(const test_subject *s, const op_shape *shape, GError **error)
{
    if (!shape)
        return kernel_runs_on(s->kernel, &s->device.info, error);
    if (!kernel_fits(s->kernel, &s->device.info, shape, GUARD_BYTES, error))
        return false;
    /* Slices get round the limit of a binding, but an operand is still one buffer. */
    for (int o = 0; o < (int)op_count_operands(shape->op); o++) {
        op_extent extent = op_shape_extent(shape, o);
        if (!dev_check_buffer(&s->device.info, op_extent_end(&extent), error))
            return false;
    }
    return true;
}

static char *replay(const test_subject *s, const char *case_id, bool strict)
{
    g_autofree char *spec = kernel_shell_words(s->kernel);
    return g_strdup_printf("assay check --device %s%s --kernel %s --case %s%s", s->device.info.id,
                           dev_restriction_flag(&s->device.info), spec, case_id, strict ? " --strict" : "");
}

static void *open_device(const test_subject *s, GError **error)
{
    return launcher_open(&s->device.info, error);
}

static dev_device *device_of(void *context)
{
    return launcher_device(context);
}

/* A launch, and the buffers that were made for it. */
typedef struct {
    launcher *launcher;
    launch what;
    dev_span whole[OP_MAX_OPERANDS];    /* with the leading guard; empty for an operand that shares another's */
    const ring *rings[OP_MAX_OPERANDS]; /* in their place, when it is timed */
    dev_span whole_scratch[MAX_SCRATCH], bound_scratch[MAX_SCRATCH]; /* where the caller gives the scratch buffers */
} placement;

static void placement_free(placement *p)
{
    for (int o = 0; o < OP_MAX_OPERANDS; o++)
        dev_buffer_free(p->whole[o].buffer);
    for (int i = 0; i < MAX_SCRATCH; i++)
        dev_buffer_free(p->whole_scratch[i].buffer);
    dev_buffer_free(p->what.scratch.buffer);
    g_free(p);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(placement, placement_free)

static bool allocate(launcher *l, uint64_t bytes, dev_span *span, GError **error)
{
    *span = (dev_span){.buffer = dev_buffer_new(launcher_device(l), bytes, DEV_MEMORY_LOCAL, error), .bytes = bytes};
    return span->buffer != NULL;
}

static placement *placement_new(const test_subject *s, const op_shape *shape)
{
    placement *p = g_new(placement, 1);
    *p = (placement){.launcher = s->context, .what = {.kernel = s->kernel, .shape = shape}};
    return p;
}

/* It has scratch memory, and no operand yet. */
static placement *placement_with_scratch(const test_subject *s, const op_shape *shape, GError **error)
{
    g_autoptr(placement) p = placement_new(s, shape);
    uint64_t bytes = 0;
    if (!launch_scratch_bytes(s->kernel, &s->device.info, shape, &bytes, error))
        return NULL;
    if (bytes && !allocate(p->launcher, round_up(bytes, sizeof(uint32_t)), &p->what.scratch, error))
        return NULL;
    return g_steal_pointer(&p);
}

static void find_starts(const guarded_buffer *buffers, size_t count, uint8_t **starts)
{
    for (size_t i = 0; i < count; i++)
        starts[i] = buffers[i].bytes + buffers[i].bound_from;
}

/* With poison, and the views. */
static bool fill_scratch(const test_subject *s, const launch *what, const guarded_buffer *buffers, uint32_t poison,
                         GError **error)
{
    dev_span scratch = what->scratch;
    uint64_t count = scratch.bytes / sizeof poison;
    if (count == 0)
        return true;
    g_autofree uint32_t *words = memory_new(count, sizeof poison, "scratch memory", error);
    if (!words)
        return false;
    for (uint64_t i = 0; i < count; i++)
        words[i] = poison;
    uint8_t *operands[OP_MAX_OPERANDS];
    find_starts(buffers, op_count_operands(what->shape->op), operands);
    return launch_fill_views(s->kernel, &s->device.info, what->shape, operands, (uint8_t *)words, error) &&
           dev_write(scratch, words, error);
}

static bool upload_buffer(launcher *l, const guarded_buffer *buffer, dev_span *whole, GError **error)
{
    dev_buffer *made = dev_buffer_new_from(launcher_device(l), buffer->bytes, buffer->size, error);
    *whole = (dev_span){.buffer = made, .bytes = buffer->size};
    return made != NULL;
}

static dev_span bound_range(dev_span whole, const guarded_buffer *buffer)
{
    return (dev_span){.buffer = whole.buffer, .offset = buffer->bound_from, .bytes = buffer->size - buffer->bound_from};
}

static bool upload_operands(placement *p, const guarded_buffer *buffers, GError **error)
{
    const uint8_t *in_place = p->what.kernel->contract.in_place;
    int count = (int)op_count_operands(p->what.shape->op);
    for (int o = 0; o < count; o++)
        if (!in_place[o] && !upload_buffer(p->launcher, &buffers[o], &p->whole[o], error))
            return false;
    for (int o = 0; o < count; o++)
        p->what.operands[o] = bound_range(p->whole[in_place[o] ? in_place[o] - 1 : o], &buffers[o]);
    return true;
}

static placement *upload(const test_subject *s, const op_shape *shape, const guarded_buffer *buffers, uint32_t poison,
                         GError **error)
{
    g_autoptr(placement) p = fits(s, shape, error) ? placement_with_scratch(s, shape, error) : NULL;
    if (!p || !fill_scratch(s, &p->what, buffers, poison, error) || !upload_operands(p, buffers, error))
        return NULL;
    p->what.stage = LAUNCH_ALL;
    return g_steal_pointer(&p);
}

static bool launch_and_read(const placement *p, guarded_buffer *buffers, GError **error)
{
    g_autoptr(GArray) commands = g_array_new(false, true, sizeof(dev_command));
    if (!launcher_plan(p->launcher, &p->what, commands, error))
        return false;
    if (commands->len > 0) {
        g_autoptr(dev_list) list =
            dev_list_new(launcher_device(p->launcher), (dev_command *)commands->data, commands->len, false, error);
        if (!list || !dev_list_run(list, NULL, error))
            return false;
    }
    dev_span from[OP_MAX_OPERANDS];
    void *to[OP_MAX_OPERANDS];
    size_t count = 0;
    for (int o = 0; o < OP_MAX_OPERANDS; o++)
        if (p->whole[o].buffer) {
            from[count] = p->whole[o];
            to[count] = buffers[o].bytes;
            count++;
        }
    return dev_read_all(from, to, count, error);
}

static bool run(const test_subject *s, const op_shape *shape, guarded_buffer *buffers, uint32_t poison, GError **error)
{
    g_autoptr(placement) p = upload(s, shape, buffers, poison, error);
    return p && launch_and_read(p, buffers, error);
}

static bool tell_scratch(const test_subject *s, const op_shape *shape, scratch_needs *needs, GError **error)
{
    const manifest_list *scratch = &s->kernel->manifest->scratch;
    needs->count = scratch->count;
    needs->prepared = s->kernel->manifest->prepared;
    for (size_t i = 0; i < scratch->count; i++)
        needs->names[i] = scratch->at[i].name;
    return scratch->count == 0 ||
           (fits(s, shape, error) && launch_scratch_sizes(s->kernel, &s->device.info, shape, needs->bytes, error));
}

static bool run_stage(launch_stage stage, const test_subject *s, const op_shape *shape, guarded_buffer *buffers,
                      guarded_buffer *scratch, GError **error)
{
    g_autoptr(placement) p = placement_new(s, shape);
    size_t count = s->kernel->manifest->scratch.count;
    p->what.stage = stage;
    p->what.scratch_apart = p->bound_scratch;
    for (size_t i = 0; i < count; i++) {
        if (!upload_buffer(p->launcher, &scratch[i], &p->whole_scratch[i], error))
            return false;
        p->bound_scratch[i] = bound_range(p->whole_scratch[i], &scratch[i]);
    }
    if (!upload_operands(p, buffers, error) || !launch_and_read(p, buffers, error))
        return false;
    for (size_t i = 0; i < count; i++)
        if (!dev_read(p->whole_scratch[i], scratch[i].bytes, error))
            return false;
    return true;
}

static bool run_with_scratch(const test_subject *s, const op_shape *shape, guarded_buffer *buffers,
                             guarded_buffer *scratch, GError **error)
{
    return run_stage(LAUNCH_PREPARED, s, shape, buffers, scratch, error);
}

static bool prepare(const test_subject *s, const op_shape *shape, guarded_buffer *buffers, guarded_buffer *scratch,
                    GError **error)
{
    uint8_t *operands[OP_MAX_OPERANDS], *views[MAX_SCRATCH];
    find_starts(buffers, op_count_operands(shape->op), operands);
    find_starts(scratch, s->kernel->manifest->scratch.count, views);
    const expression_scope scope = {.kernel = s->kernel, .device = &s->device.info, .shape = shape};
    if (!views_fill(&scope, operands, views, error))
        return false;
    return !s->kernel->manifest->passes[0].prepares || run_stage(LAUNCH_PREPARING, s, shape, buffers, scratch, error);
}

static bool hits_loop_limit(const test_subject *s, const op_shape *shape, const guarded_buffer *buffers)
{
    if (!s->device.info.limits.loop_iterations)
        return false;
    g_autoptr(placement) p = upload(s, shape, buffers, 0, NULL);
    bool hit = false;
    return p && launcher_hits_loop_limit(p->launcher, &p->what, &hit, NULL) && hit;
}

/* Asks the probe of the device's rounding, and assumes the usual if it cannot run. */
static bool rounds_to_nearest(const test_subject *s)
{
    op_case probe;
    if (!op_case_parse(&probe, "probe:function=rounding:n=256:probe:1", NULL))
        return true;
    g_autoptr(GPtrArray) kernels = kernel_candidates(&s->device.info, &probe.shape);
    if (kernels->len == 0)
        return true;
    test_subject prober = subject_on_launcher(kernels->pdata[0], s->context);
    test_verdict verdict;
    if (!trial_run_case(&prober, &probe, NULL, &verdict, NULL) || verdict.status != STATUS_PASS)
        return true;
    return verdict.max_ulp <= 0.5;
}

static void excuse(const test_subject *s, const op_shape *shape, guarded_buffer *buffers, test_verdict *verdict)
{
    uint32_t limit = s->device.info.limits.loop_iterations;
    bool hit = hits_loop_limit(s, shape, buffers);
    if (hit && op_shape_work(shape) * RUNAWAY_FACTOR <= limit) {
        *verdict = (test_verdict){0};
        verdict_conclude(
            verdict, STATUS_TIMEOUT, GATE_NONE,
            "a loop runs away: on this small case the driver had to stop it after %u iterations, and a GPU "
            "would hang",
            limit);
    } else if (hit) {
        verdict->status = STATUS_PASS;
        verdict_conclude(verdict, STATUS_SKIP, GATE_BOUND,
                         "cannot be judged here: the driver's loop limit stops a shader's loops after %u iterations in "
                         "all, and this kernel reaches it",
                         limit);
    } else if (verdict->gate == GATE_NOISE && !rounds_to_nearest(s)) {
        verdict->status = STATUS_PASS;
        verdict->gates &= ~(1U << GATE_NOISE);
        verdict_conclude(verdict, STATUS_PASS, GATE_NONE,
                         "the noise gate does not apply: this device truncates its sums");
    }
}

static void *copy_operand(const test_subject *s, const void *pattern, uint64_t pattern_bytes, uint64_t bytes,
                          size_t count, GError **error)
{
    return ring_new(launcher_device(s->context), pattern, pattern_bytes, bytes, count, error);
}

static bool read_copy(const void *copies, size_t copy, void *to, GError **error)
{
    return dev_read(ring_span(copies, copy), to, error);
}

static bool write_copy(void *copies, size_t copy, const void *from, GError **error)
{
    return dev_write(ring_span(copies, copy), from, error);
}

static bool plan_run_on_copy(const void *context, size_t copy, GArray *commands, GError **error)
{
    const placement *p = context;
    launch what = p->what;
    for (int o = 0; o < OP_MAX_OPERANDS && p->rings[o]; o++)
        what.operands[o] = ring_span(p->rings[o], copy);
    return launcher_plan(p->launcher, &what, commands, error);
}

static workload *time_runs(const test_subject *s, const op_shape *shape, void *const *copies, GError **error)
{
    if (kernel_prepares(s->kernel))
        return prepared_runs_new(s->context, s->kernel, shape, (const ring *const *)copies, error);
    placement *p = placement_with_scratch(s, shape, error);
    if (!p)
        return NULL;
    for (size_t o = 0; o < op_count_operands(shape->op); o++)
        p->rings[o] = copies[o];
    return workload_on_device(launcher_device(p->launcher), plan_run_on_copy, p, (GDestroyNotify)placement_free);
}

test_subject subject_of_kernel(const kernel *k, const dev_info *device)
{
    static const subject_type type = {
        .fits = fits,
        .replay = replay,
        .open = open_device,
        .close = (GDestroyNotify)launcher_free,
        .device = device_of,
        .run = run,
        .scratch = tell_scratch,
        .run_with_scratch = run_with_scratch,
        .prepare = prepare,
        .excuse = excuse,
        .copy = copy_operand,
        .free_copies = (GDestroyNotify)ring_free,
        .read_copy = read_copy,
        .write_copy = write_copy,
        .time = time_runs,
    };
    test_subject s = {.type = &type, .arith = kernel_arith(k, device), .device = document_device_of(device)};
    subject_set_kernel(&s, k);
    return s;
}

void subject_set_kernel(test_subject *s, const kernel *k)
{
    s->kernel = k;
    s->name = k->name;
    s->hash = k->hash;
    s->is_users = !k->builtin;
    s->contract = &k->contract;
}

test_subject subject_on_launcher(const kernel *k, launcher *l)
{
    test_subject s = subject_of_kernel(k, dev_describe(launcher_device(l)));
    s.context = l;
    return s;
}
