#include "model/text/merge.h"

#include <string.h>

#include "model/text/vocabulary.h"

/* A pair in the heap. It is stale, and skipped, once either side has joined another. */
typedef struct {
    vocab_merge merge;
    uint32_t at;
} candidate;

typedef struct {
    uint32_t previous, next;
} neighbours;

struct merger {
    const tokenizer *t;
    GArray *heap, *links;
    uint64_t work;
};

static const uint32_t NONE = UINT32_MAX;
static const int32_t ABSORBED = -1;

merger *merger_new(const tokenizer *t)
{
    merger *m = g_new(merger, 1);
    *m = (merger){t, g_array_new(false, false, sizeof(candidate)), g_array_new(false, false, sizeof(neighbours))};
    return m;
}

void merger_free(merger *m)
{
    if (!m)
        return;
    g_array_unref(m->heap);
    g_array_unref(m->links);
    g_free(m);
}

uint64_t merger_work(const merger *m)
{
    return m->work;
}

static bool precedes(merger *m, const candidate *a, const candidate *b)
{
    m->work++;
    return a->merge.score != b->merge.score ? a->merge.score > b->merge.score : a->at < b->at;
}

static void push(merger *m, candidate pair)
{
    size_t at = m->heap->len;
    candidate *heap = &g_array_index(g_array_append_val(m->heap, pair), candidate, 0);
    for (; at && precedes(m, &pair, &heap[(at - 1) / 2]); at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = pair;
}

static candidate pop(merger *m)
{
    candidate *heap = &g_array_index(m->heap, candidate, 0);
    size_t count = m->heap->len - 1, at = 0;
    candidate top = heap[0], last = heap[count];
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && precedes(m, &heap[child + 1], &heap[child]);
        if (!precedes(m, &heap[child], &last))
            break;
        heap[at] = heap[child];
    }
    heap[at] = last;
    g_array_set_size(m->heap, (guint)count);
    return top;
}

static bool find_by_rank(const tokenizer *t, vocab_merge *merge)
{
    const vocab_merge *listed = g_hash_table_lookup(t->merges, merge);
    if (listed)
        *merge = *listed;
    return listed != NULL;
}

static bool find_by_score(const tokenizer *t, vocab_merge *merge)
{
    const vocab_token *left = vocab_at(t, merge->left), *right = vocab_at(t, merge->right);
    if (left->kind != TOKEN_PLAIN || right->kind != TOKEN_PLAIN)
        return false;
    char text[2 * VOCAB_MAX_TOKEN_BYTES];
    memcpy(text, left->text, left->length);
    memcpy(text + left->length, right->text, right->length);
    merge->joined = vocab_find(t, t->plain, text, left->length + right->length);
    if (merge->joined >= 0)
        merge->score = vocab_at(t, merge->joined)->score;
    return merge->joined >= 0;
}

static void offer(merger *m, const int32_t *ids, uint32_t left, uint32_t right)
{
    if (left == NONE || right == NONE)
        return;
    m->work++;
    candidate pair = {{ids[left], ids[right]}, left};
    if ((m->t->merges ? find_by_rank : find_by_score)(m->t, &pair.merge))
        push(m, pair);
}

size_t merger_run(merger *m, int32_t *ids, uint32_t count)
{
    if (count < 2)
        return count;
    neighbours *links = &g_array_index(g_array_set_size(m->links, count), neighbours, 0);
    for (uint32_t i = 0; i < count; i++) {
        links[i] = (neighbours){i ? i - 1 : NONE, i + 1 < count ? i + 1 : NONE};
        offer(m, ids, i, links[i].next);
    }
    while (m->heap->len) {
        candidate pair = pop(m);
        uint32_t left = pair.at, right = links[left].next;
        if (ids[left] != pair.merge.left || right == NONE || ids[right] != pair.merge.right)
            continue;
        ids[left] = pair.merge.joined;
        ids[right] = ABSORBED;
        links[left].next = links[right].next;
        if (links[left].next != NONE)
            links[links[left].next].previous = left;
        offer(m, ids, links[left].previous, left);
        offer(m, ids, left, links[left].next);
    }
    size_t kept = 0;
    for (uint32_t i = 0; i != NONE; i = links[i].next)
        ids[kept++] = ids[i];
    return kept;
}
