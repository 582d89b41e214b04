/* The rules of kernels/common/overlap.glsl, with the interpreter in the place of the dispatch before. */
#include "kernel/overlap.h"
#include "sanitize/machine.h"

/* The awaited dispatch ends at this poll, so a kernel must really wait. */
enum { LAST_POLL = 3, OWN_WORD = OVERLAP_STRIDE / sizeof(uint32_t) };

uint32_t *overlap_counters(const host_dispatch *dispatch)
{
    for (const host_binding *b = dispatch->bindings; b < dispatch->bindings + DEV_MAX_BINDINGS; b++)
        if (b->is_overlap)
            return (uint32_t *)b->bytes;
    return NULL;
}

static void object(machine *m, uint32_t site, const char *when)
{
    if (m->stop || m->inquiry->is_rerun)
        return;
    g_autofree char *line = machine_place(m, site);
    error_set(&m->stop, ERROR_WRONG, "a write at %s, %s", line, when);
}

void overlap_note_atomic(machine *m, SpvOp op, uint32_t offset)
{
    overlap_progress *group = &m->overlap.group;
    if (offset == 0) {
        m->overlap.counters[0] = ++group->polls < LAST_POLL ? OVERLAP_UNDONE : m->overlap.awaited_in_the_end;
        if (m->overlap.counters[0] == 0 && !group->wait_time)
            group->wait_time = m->clock;
    } else if (op != SpvOpAtomicOr) {
        group->has_announced = true;
        if (group->write.time >= m->barrier_time)
            object(m, group->write.site, "which no barrier parts from announce_outputs()");
    }
}

void overlap_note_write(machine *m, access_record write)
{
    overlap_progress *group = &m->overlap.group;
    if (m->overlap.awaited_in_the_end)
        object(m, write.site, "though the dispatch before has not ended well");
    else if (!group->wait_time || group->wait_time >= m->barrier_time)
        object(m, write.site, "before await_inputs()");
    else if (group->has_announced)
        object(m, write.site, "after announce_outputs()");
    group->write = write;
}

void overlap_judge_counter(machine *m)
{
    if (m->stop || m->inquiry->is_rerun)
        return;
    uint32_t own = m->overlap.counters[OWN_WORD];
    if (!m->overlap.awaited_in_the_end && own != 0)
        error_set(&m->stop, ERROR_WRONG,
                  "that its counter ends at 0x%x and not at 0, for which the next dispatch waits", own);
    if (m->overlap.awaited_in_the_end && !(own & OVERLAP_GAVE_UP))
        error_set(&m->stop, ERROR_WRONG, "that a workgroup which waits in vain does not say so");
}

void overlap_begin(machine *m, uint32_t awaited_in_the_end)
{
    m->overlap.counters = overlap_counters(m->dispatch);
    m->overlap.awaited_in_the_end = awaited_in_the_end;
    if (m->overlap.counters)
        m->overlap.counters[0] = m->overlap.counters[OWN_WORD] = OVERLAP_UNDONE;
}
