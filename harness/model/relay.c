#include "model/relay.h"

#include "kernel/overlap.h"
#include "model/choose.h"

struct relay {
    size_t legs;
    dev_span counters;  /* one that is always 0, for the first leg to wait on, and then each leg's */
    dev_span unstarted; /* a copy of them as a run must find them */
    dev_span last;      /* a copy of the last one, for the host */
};

/* A relay is tried by comparing two runs, so its kernels must repeat themselves. */
static bool can_overlap(graph *g, size_t index)
{
    const kernel *k = graph_node_at(g, index)->place.kernel;
    return choose_overlapping(g->plan, k)->overlaps && !k->contract.nondeterministic;
}

/* A token whose relay breaks is run again, which a recurrent state would not survive. Until then the nodes after the
 * relay get stale inputs, so no layer may be among them: it might take those for experts' numbers. */
void relay_mark(graph *g)
{
    if (!g->plan->summary.overlaps || g->n_tokens > 1 || !g->logits.tensor || g->plan->states->len)
        return;
    size_t count = g->nodes->len, first = 0;
    while (first < count && graph_node_at(g, first)->place.layer < 0)
        first++;
    size_t end = first;
    while (end < count && can_overlap(g, end))
        end++;
    for (size_t n = end; n < count; n++)
        if (graph_node_at(g, n)->place.layer >= 0)
            return;
    g->has_relay = true;
    for (size_t n = first; n < end; n++) {
        graph_node *node = graph_node_at(g, n);
        node->overlaps = true;
        node->place.kernel = choose_overlapping(g->plan, node->place.kernel);
    }
}

relay *relay_new(dev_device *device, size_t legs, GError **error)
{
    uint64_t bytes = (legs + 1) * OVERLAP_STRIDE;
    g_autofree uint32_t *words = g_malloc0(bytes);
    for (size_t i = OVERLAP_STRIDE / sizeof *words; i < bytes / sizeof *words; i++)
        words[i] = OVERLAP_UNDONE;
    relay *r = g_new0(relay, 1);
    r->legs = legs;
    r->counters.bytes = r->unstarted.bytes = bytes;
    r->last.bytes = sizeof *words;
    if ((r->counters.buffer = dev_buffer_new(device, bytes, DEV_MEMORY_LOCAL, error)) &&
        (r->unstarted.buffer = dev_buffer_new_from(device, words, bytes, error)) &&
        (r->last.buffer = dev_buffer_new(device, r->last.bytes, DEV_MEMORY_HOST, error)))
        return r;
    relay_free(r);
    return NULL;
}

void relay_free(relay *r)
{
    if (!r)
        return;
    dev_buffer_free(r->counters.buffer);
    dev_buffer_free(r->unstarted.buffer);
    dev_buffer_free(r->last.buffer);
    g_free(r);
}

dev_span relay_span(const relay *r, size_t leg)
{
    return (dev_span){.buffer = r->counters.buffer, .offset = leg * OVERLAP_STRIDE, .bytes = OVERLAP_BYTES};
}

dev_command relay_reset(const relay *r)
{
    return (dev_command){.action = DEV_COPY, .independent = true, .spans = {r->unstarted, r->counters}};
}

/* A leg that gives up makes all the later ones do so, so the last counter tells of all. */
dev_command relay_report(const relay *r)
{
    dev_span counter = {.buffer = r->counters.buffer, .offset = r->legs * OVERLAP_STRIDE, .bytes = r->last.bytes};
    return (dev_command){.action = DEV_COPY, .spans = {counter, r->last}};
}

bool relay_held(const relay *r, bool *held, GError **error)
{
    uint32_t left = 0;
    bool ok = dev_read(r->last, &left, error);
    *held = left == 0;
    return ok;
}
