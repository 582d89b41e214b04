#include "judge/guarded_scratch.h"

#include <inttypes.h>
#include <string.h>

#include "base/memory.h"

/* The guards get other bits than any other poison, so that copying some into them shows. */
static const uint32_t GUARD_TWIST = 0x00110011;

enum { LEAST_GUARD = 4096, WHOLE_VECTOR = 16 };

bool guarded_scratch_allocate(guarded_scratch *s, const test_subject *subject, const op_shape *shape, GError **error)
{
    if (subject->type->scratch && !subject->type->scratch(subject, shape, &s->needs, error))
        return false;
    const dev_limits *limits = &subject->device.info.limits;
    for (size_t i = 0; i < s->needs.count; i++) {
        /* As with an operand, the trailing guard lies inside the bound range, as far as a binding has room. */
        uint64_t bytes = s->needs.bytes[i], room = (limits->binding_bytes - bytes) / WHOLE_VECTOR * WHOLE_VECTOR;
        uint64_t lead = MAX(limits->offset_alignment, LEAST_GUARD);
        uint64_t size = lead + bytes + MIN(MIN(LEAST_GUARD + 2 * bytes, GUARD_BYTES), room);
        s->buffers[i] =
            (guarded_buffer){.bytes = memory_new(size, 1, "scratch memory", error), .size = size, .bound_from = lead};
        if (!s->buffers[i].bytes)
            return false;
        if (!(s->needs.prepared >> i & 1))
            continue;
        s->as_prepared[i] = memory_new(bytes, 1, "prepared weights", error);
        if (!s->as_prepared[i])
            return false;
    }
    return true;
}

void guarded_scratch_clear(guarded_scratch *s)
{
    for (size_t i = 0; i < s->needs.count; i++) {
        g_free(s->buffers[i].bytes);
        g_free(s->as_prepared[i]);
    }
}

static uint32_t *word_at(const guarded_buffer *buffer, uint64_t offset)
{
    return (uint32_t *)(buffer->bytes + offset);
}

static void fill(const guarded_buffer *buffer, uint64_t from, uint64_t to, uint32_t word)
{
    for (uint64_t at = from; at < to; at += sizeof word)
        *word_at(buffer, at) = word;
}

void guarded_scratch_set(guarded_scratch *s, uint32_t poison, bool keep)
{
    /* Adding a small number changes neither poison, so the run that keeps the scratch has guards of about zero. */
    s->guard = keep ? GUARD_TWIST : poison ^ GUARD_TWIST;
    for (size_t i = 0; i < s->needs.count; i++) {
        const guarded_buffer *buffer = &s->buffers[i];
        uint64_t end = buffer->bound_from + s->needs.bytes[i];
        fill(buffer, 0, buffer->bound_from, s->guard);
        fill(buffer, end, buffer->size, s->guard);
        if (!keep)
            fill(buffer, buffer->bound_from, end, poison);
    }
}

void guarded_scratch_seal(guarded_scratch *s)
{
    for (size_t i = 0; i < s->needs.count; i++)
        if (s->as_prepared[i])
            memcpy(s->as_prepared[i], s->buffers[i].bytes + s->buffers[i].bound_from, s->needs.bytes[i]);
}

void guarded_scratch_find_damage(const guarded_scratch *s, test_verdict *verdict)
{
    for (size_t i = 0; i < s->needs.count; i++) {
        const guarded_buffer *buffer = &s->buffers[i];
        uint64_t end = buffer->bound_from + s->needs.bytes[i], from = 0, to = buffer->size;
        while (from < buffer->bound_from && *word_at(buffer, from) == s->guard)
            from += sizeof s->guard;
        while (to > end && *word_at(buffer, to - sizeof s->guard) == s->guard)
            to -= sizeof s->guard;
        if (s->as_prepared[i] && memcmp(s->as_prepared[i], buffer->bytes + buffer->bound_from, s->needs.bytes[i]) != 0)
            verdict_conclude(verdict, STATUS_WRONG, GATE_INTEGRITY, "it changed its prepared weights in %s",
                             s->needs.names[i]);
        if (from < buffer->bound_from)
            verdict_conclude(verdict, STATUS_WRONG, GATE_INTEGRITY,
                             "it wrote up to %" PRIu64 " bytes before the scratch buffer %s", buffer->bound_from - from,
                             s->needs.names[i]);
        if (to > end)
            verdict_conclude(verdict, STATUS_WRONG, GATE_INTEGRITY,
                             "it wrote up to %" PRIu64 " bytes past the end of the scratch buffer %s", to - end,
                             s->needs.names[i]);
    }
}
