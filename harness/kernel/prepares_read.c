/* Reads the key `prepares`. */
#include "base/text.h"
#include "kernel/manifest_read.h"

/* A pass that is not timed sees only the weights, so it cannot do the op's work. */
bool prepares_read(kernel *k, pass *p, const ini_entry *entry, GError **error)
{
    if (entry && !text_boolean(entry->key, entry->value, &p->prepares, error))
        return manifest_blame(k, entry->line, error);
    if (!entry || !p->prepares)
        return true;
    if (p > k->manifest->passes && !p[-1].prepares)
        return fail_at(k, entry->line, error, "the passes that prepare come before all others");
    uint32_t scratch = 0;
    for (const binding *b = p->bindings; b < p->bindings + p->slots.count; b++) {
        if (b->kind == BIND_OPERAND && !op_is_weights(&k->contract.op->operands[b->index]))
            return fail_at(k, p->slots.line, error, "a pass that prepares may bind only weights and scratch, not %s",
                           k->contract.op->operands[b->index].name);
        scratch |= b->kind == BIND_SCRATCH ? 1U << b->index : 0;
    }
    k->manifest->prepared |= scratch;
    return scratch || fail_at(k, p->slots.line, error, "a pass that prepares needs a scratch buffer to fill");
}
