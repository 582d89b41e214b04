#include "sanitize/interpreter.h"

#include "kernel/overlap.h"
#include "sanitize/machine.h"

enum { MOST_STEPS = 150 * 1000 * 1000, USUAL_SUBGROUP_SIZE = 32 };

static bool run_workgroups(inquiry *q, const host_dispatch *dispatch, uint64_t count, uint32_t awaited, GError **error)
{
    g_autoptr(spirv_module) module = spirv_read(&dispatch->program, error);
    if (!module)
        return false;
    machine m = {.dispatch = dispatch, .inquiry = q, .module = module};
    m.subgroup_size = dispatch->program.subgroup_size;
    if (!m.subgroup_size)
        m.subgroup_size = dispatch->request.device->limits.subgroup_size;
    if (!m.subgroup_size)
        m.subgroup_size = USUAL_SUBGROUP_SIZE;
    machine_load(&m);
    overlap_begin(&m, awaited);
    const uint32_t *groups = dispatch->command->groups;
    for (uint64_t i = 0; !m.stop && i < count; i++)
        machine_run_workgroup(&m, (uint32_t[]){i % groups[0], i / groups[0] % groups[1], i / groups[0] / groups[1]});
    if (m.overlap.counters)
        overlap_judge_counter(&m);
    dev_release(&m.owner);
    if (m.stop)
        g_propagate_error(error, m.stop);
    return !m.stop;
}

/* One workgroup of an overlapping dispatch, whose awaited counter stays at that value. Its steps are its own. */
static bool waits_in_vain(inquiry q, const host_dispatch *dispatch, uint32_t awaited, GError **error)
{
    g_autoptr(GError) cause = NULL;
    q.steps_left = MOST_STEPS;
    if (run_workgroups(&q, dispatch, 1, awaited, &cause))
        return true;
    if (q.steps_left == 0)
        return fail(error, ERROR_WRONG, "that a workgroup which waits in vain does not give up");
    g_propagate_error(error, g_steal_pointer(&cause));
    return false;
}

static bool run_dispatch(void *context, const host_dispatch *dispatch, GError **error)
{
    inquiry *q = context;
    if (overlap_counters(dispatch) && !q->is_rerun &&
        (!waits_in_vain(*q, dispatch, OVERLAP_UNDONE, error) || !waits_in_vain(*q, dispatch, OVERLAP_GAVE_UP, error)))
        return false;
    const uint32_t *groups = dispatch->command->groups;
    return run_workgroups(q, dispatch, (uint64_t)groups[0] * groups[1] * groups[2], 0, error);
}

/* Whether the outputs change when the suspects read poison. A run that does not end has changed too. */
static bool poison_shows(host_launch *run, inquiry q, GBytes *plain)
{
    if (!host_launch_run(run, run_dispatch, &q, NULL))
        return q.steps_left == 0;
    g_autoptr(GBytes) outputs = host_launch_outputs(run);
    return !g_bytes_equal(outputs, plain);
}

static bool try_suspects(host_launch *run, inquiry q, GError **error)
{
    static const uint8_t poisons[] = {0xFF, 0x7A, 0xFA}; /* as floats: NaN, and huge of either sign */
    g_autoptr(GBytes) plain = host_launch_outputs(run);
    q.is_rerun = true;
    q.steps_left = 2 * (MOST_STEPS - q.steps_left) + MOST_STEPS / 100;
    const suspect_read *suspects = (suspect_read *)q.suspects->data;
    for (size_t i = 0; q.suspects->len && i < G_N_ELEMENTS(poisons); i++) {
        q.poison = poisons[i];
        if (!poison_shows(run, q, plain))
            continue;
        for (q.only = suspects; q.only < suspects + q.suspects->len; q.only++)
            if (q.suspects->len == 1 || poison_shows(run, q, plain))
                return fail(error, ERROR_WRONG, "%s", q.only->finding);
        return fail(error, ERROR_WRONG, "%s", suspects->finding);
    }
    return g_get_monotonic_time() <= q.deadline || fail(error, ERROR_UNSUPPORTED, INTERPRETER_TOO_LONG);
}

static void suspect_clear(void *suspect)
{
    g_free(((suspect_read *)suspect)->finding);
}

bool interpreter_check(host_launch *run, gint64 deadline, GError **error)
{
    g_autoptr(GArray) suspects = g_array_new(false, false, sizeof(suspect_read));
    g_array_set_clear_func(suspects, suspect_clear);
    g_autoptr(GHashTable) racing_reads = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    inquiry q = {.suspects = suspects, .racing_reads = racing_reads, .steps_left = MOST_STEPS, .deadline = deadline};
    return host_launch_run(run, run_dispatch, &q, error) && try_suspects(run, q, error);
}

bool interpreter_ran_too_long(const GError *error)
{
    return error && g_str_equal(error->message, INTERPRETER_TOO_LONG);
}
