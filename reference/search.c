#include "reference/search.h"

#include <glib.h>
#include <stdlib.h>

#include "reference/elementwise.h"

static bool is_free_place(ref_value place, size_t n, const bool *taken)
{
    return place.value >= 0 && place.value < (double)n && !taken[(size_t)place.value];
}

bool ref_may_beat(ref_ties ties, const ref_candidate *candidates, size_t i, size_t j)
{
    const ref_candidate *a = &candidates[i], *b = &candidates[j];
    double most = a->key.value + a->key.bound, least = b->key.value - b->key.bound;
    bool tied = most == least || (a->inputs[0] == b->inputs[0] && a->inputs[1] == b->inputs[1]);
    return tied ? i <= j || ties == REF_TIES_TO_ANY : most > least;
}

bool ref_may_lead(ref_ties ties, size_t n, const ref_candidate *candidates, const bool *taken, size_t i)
{
    for (size_t j = 0; j < n; j++)
        if (!taken[j] && !ref_may_beat(ties, candidates, i, j))
            return false;
    return true;
}

size_t ref_leader(size_t n, const ref_candidate *candidates, const bool *taken)
{
    size_t best = n;
    for (size_t i = 0; i < n; i++)
        if (!taken[i] && (best == n || candidates[i].key.value > candidates[best].key.value))
            best = i;
    return best;
}

void ref_top(ref_ties ties, size_t n, const ref_candidate *candidates, size_t count, const ref_value *got,
             ref_value *places)
{
    g_autofree bool *taken = g_new0(bool, n);
    for (size_t s = 0; s < count; s++) {
        bool legal =
            got && is_free_place(got[s], n, taken) && ref_may_lead(ties, n, candidates, taken, (size_t)got[s].value);
        size_t place = legal ? (size_t)got[s].value : ref_leader(n, candidates, taken);
        taken[place] = true;
        places[s] = ref_exact((double)place);
    }
}

ref_candidate *ref_candidates_of(size_t n, const ref_value *x)
{
    ref_candidate *candidates = g_new(ref_candidate, n);
    bool any_nan = false;
    for (size_t i = 0; i < n; i++)
        any_nan = any_nan || isnan(x[i].value);
    /* One NaN can hide any other value from a chain of comparisons. */
    for (size_t i = 0; i < n; i++)
        candidates[i] = any_nan ? REF_ANY_RANK : (ref_candidate){.key = ref_moved(x[i]), .inputs = {x[i].value}};
    return candidates;
}

ref_value ref_argmax(ref_ties ties, size_t n, const ref_value *x, const ref_value *got)
{
    g_autofree ref_candidate *candidates = ref_candidates_of(n, x);
    ref_value place;
    ref_top(ties, n, candidates, 1, got, &place);
    return place;
}

/* A key that rises along the sorted row, whatever the order. */
static ref_value sort_key(ref_sort_order order, ref_value x)
{
    x.value = order.by_magnitude ? fabs(x.value) : x.value;
    return ref_moved(order.descending ? ref_negate(x) : x);
}

static bool is_sorted_by(ref_sort_order order, size_t n, const ref_value *x, const ref_value *index)
{
    g_autofree bool *taken = g_new0(bool, n);
    double reached = -INFINITY;
    for (size_t i = 0; i < n; i++) {
        if (!is_free_place(index[i], n, taken))
            return false;
        taken[(size_t)index[i].value] = true;
        ref_value key = sort_key(order, x[(size_t)index[i].value]);
        if (key.value + key.bound < reached)
            return false;
        reached = fmax(reached, key.value - key.bound);
    }
    return true;
}

typedef struct {
    double key;
    size_t place;
} entry;

static int compare_entries(const void *first, const void *second)
{
    const entry *a = first, *b = second;
    if (a->key != b->key)
        return a->key < b->key ? -1 : 1;
    return (a->place > b->place) - (a->place < b->place);
}

void ref_sort(ref_sort_order order, size_t n, const ref_value *x, const ref_value *got, ref_value *y, ref_value *index)
{
    g_autofree entry *entries = g_new(entry, n);
    for (size_t i = 0; i < n; i++)
        entries[i] = (entry){.key = fmin(sort_key(order, x[i]).value, INFINITY), .place = i}; /* NaN goes last */
    qsort(entries, n, sizeof *entries, compare_entries);
    bool legal = got && is_sorted_by(order, n, x, got);
    for (size_t i = 0; i < n; i++) {
        index[i] = ref_exact(legal ? got[i].value : (double)entries[i].place);
        y[i] = ref_moved(x[(size_t)index[i].value]);
    }
}

void ref_nan_scan(size_t n, const ref_value *x, ref_value *count, ref_value *first)
{
    *count = ref_exact(0);
    *first = ref_exact(-1);
    for (size_t i = 0; i < n; i++)
        if (isnan(x[i].value)) {
            if (count->value == 0)
                first->value = (double)i;
            count->value++;
        }
}
