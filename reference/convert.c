#include "reference/convert.h"

#include <string.h>

#include "reference/elementwise.h"

void ref_convert(size_t n, const ref_value *x, ref_value *y)
{
    for (size_t i = 0; i < n; i++)
        y[i] = ref_moved(x[i]);
}

void ref_cache_store(size_t n_tokens, size_t width, size_t pos, const ref_value *x, const ref_value *prior,
                     ref_value *cache)
{
    memcpy(cache, prior, pos * width * sizeof *cache);
    ref_convert(n_tokens * width, x, cache + pos * width);
}

void ref_set_rows(const ref_set_rows_shape *s, const ref_value *x, const ref_value *indices, const ref_value *prior,
                  ref_value *y)
{
    memcpy(y, prior, s->y_rows * s->cols * sizeof *y);
    for (size_t i = 0; i < s->rows; i++)
        ref_convert(s->cols, x + i * s->cols, y + (size_t)indices[i * s->index_words].value * s->cols);
}
