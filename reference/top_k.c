#include "reference/top_k.h"

#include <glib.h>
#include <stdlib.h>

#include "reference/elementwise.h"

/* One of a kernel's places, and where in its output that stands. */
typedef struct {
    double key, place;
    size_t slot;
} choice;

static int larger_first(const void *first, const void *second)
{
    const choice *a = first, *b = second;
    if (a->key != b->key)
        return a->key > b->key ? -1 : 1;
    return (a->place > b->place) - (a->place < b->place);
}

/* Judges the kernel's places as if it had sorted them, and gives the results in its own order. */
static void top_in_any_order(const ref_top_k_shape *s, const ref_candidate *candidates, const ref_value *got,
                             ref_value *index)
{
    g_autofree choice *choices = g_new(choice, s->k);
    for (size_t slot = 0; slot < s->k; slot++) {
        double place = got[slot].value;
        bool in_row = place >= 0 && place < (double)s->cols;
        choices[slot] =
            (choice){.key = in_row ? candidates[(size_t)place].key.value : -INFINITY, .place = place, .slot = slot};
    }
    qsort(choices, s->k, sizeof *choices, larger_first);
    g_autofree ref_value *sorted = g_new(ref_value, s->k);
    g_autofree ref_value *places = g_new(ref_value, s->k);
    for (size_t rank = 0; rank < s->k; rank++)
        sorted[rank] = ref_exact(choices[rank].place);
    ref_top(s->ties, s->cols, candidates, s->k, sorted, places);
    for (size_t rank = 0; rank < s->k; rank++)
        index[choices[rank].slot] = places[rank];
}

void ref_top_k(const ref_top_k_shape *s, const ref_value *x, const ref_value *got, ref_value *index, ref_value *y)
{
    g_autofree ref_candidate *candidates = ref_candidates_of(s->cols, x);
    if (got && s->any_order)
        top_in_any_order(s, candidates, got, index);
    else
        ref_top(s->ties, s->cols, candidates, s->k, got, index);
    for (size_t i = 0; y && i < s->k; i++)
        y[i] = ref_moved(x[(size_t)index[i].value]);
}
