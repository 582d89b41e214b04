#include "model/text/merge.h"

#include <string.h>

/* A token of the word, and what it would become with the next one. */
typedef struct {
    uint32_t previous, next;
    uint32_t rank; /* lower joins sooner; NONE: never */
    int32_t joined;
} symbol;

/* The heap holds rank << 32 | position, and an entry is stale once that symbol's rank has changed. Small entries and
 * wide nodes keep it in the cache when a word is megabytes long. */
enum { CHILDREN = 8 };

static const uint32_t NONE = UINT32_MAX;

merger merger_for(const tokenizer *t)
{
    return (merger){.t = t,
                    .heap = g_array_new(false, false, sizeof(uint64_t)),
                    .symbols = g_array_new(false, false, sizeof(symbol))};
}

void merger_clear(merger *m)
{
    g_array_unref(m->heap);
    g_array_unref(m->symbols);
}

static void push(merger *m, uint64_t entry)
{
    size_t at = m->heap->len;
    uint64_t *heap = &g_array_index(g_array_set_size(m->heap, m->heap->len + 1), uint64_t, 0);
    for (; at && entry < heap[(at - 1) / CHILDREN]; at = (at - 1) / CHILDREN, m->work++)
        heap[at] = heap[(at - 1) / CHILDREN];
    heap[at] = entry;
}

static uint64_t pop(merger *m)
{
    uint64_t *heap = &g_array_index(m->heap, uint64_t, 0);
    size_t count = m->heap->len - 1, at = 0;
    uint64_t top = heap[0], last = heap[count];
    for (size_t first = 1; first < count; first = CHILDREN * at + 1, m->work++) {
        size_t least = first;
        for (size_t child = first + 1; child < MIN(first + CHILDREN, count); child++)
            least = heap[child] < heap[least] ? child : least;
        if (last <= heap[least])
            break;
        heap[at] = heap[least];
        at = least;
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
    if (left->kind == TOKEN_BYTE || right->kind == TOKEN_BYTE || merge->left == t->unknown ||
        merge->right == t->unknown)
        return false;
    char text[2 * VOCAB_MAX_TOKEN_BYTES];
    memcpy(text, left->text, left->length);
    memcpy(text + left->length, right->text, right->length);
    merge->joined = vocab_find(t, text, left->length + right->length);
    if (merge->joined >= 0)
        merge->score = vocab_at(t, merge->joined)->score;
    return merge->joined >= 0;
}

/* A higher score gives a lower rank. */
static uint32_t rank_of(float score)
{
    uint32_t bits = 0;
    memcpy(&bits, &(float){score + 0.0F}, sizeof bits); /* -0 becomes 0 */
    return bits >> 31 ? bits : INT32_MAX - bits;
}

static void offer(merger *m, const int32_t *ids, uint32_t at)
{
    if (at == NONE)
        return;
    m->work++;
    symbol *s = &g_array_index(m->symbols, symbol, at);
    vocab_merge merge = {.left = ids[at], .right = s->next == NONE ? -1 : ids[s->next]};
    bool joins = merge.right >= 0 && (m->t->by_merges ? find_by_rank : find_by_score)(m->t, &merge);
    s->rank = joins ? rank_of(merge.score) : NONE;
    s->joined = merge.joined;
    if (joins)
        push(m, (uint64_t)s->rank << 32 | at);
}

size_t merger_run(merger *m, int32_t *ids, uint32_t count)
{
    if (count < 2)
        return count;
    symbol *symbols = &g_array_index(g_array_set_size(m->symbols, count), symbol, 0);
    for (uint32_t i = 0; i < count; i++) {
        symbols[i] = (symbol){.previous = i ? i - 1 : NONE, .next = i + 1 < count ? i + 1 : NONE};
        offer(m, ids, i);
    }
    while (m->heap->len) {
        uint64_t entry = pop(m);
        uint32_t at = (uint32_t)entry;
        symbol *left = &symbols[at];
        if (left->rank != entry >> 32)
            continue;
        ids[at] = left->joined;
        symbols[left->next].rank = NONE;
        left->next = symbols[left->next].next;
        if (left->next != NONE)
            symbols[left->next].previous = at;
        offer(m, ids, left->previous);
        offer(m, ids, at);
    }
    size_t kept = 0;
    for (uint32_t i = 0; i != NONE; i = symbols[i].next)
        ids[kept++] = ids[i];
    return kept;
}
