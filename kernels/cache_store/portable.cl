#include "values.cl"

typedef struct {
    uint n_tokens, width, pos, type;
    uint x_offset, x_stride, cache_offset, cache_stride;
} params;

kernel void cache_store(global const float *x, global void *cache, global const params *p)
{
    size_t t = get_global_id(0) / p->width, c = get_global_id(0) % p->width;
    if (t < p->n_tokens)
        store(p->type, cache, p->cache_offset + (p->pos + t) * p->cache_stride + c,
              x[p->x_offset + t * p->x_stride + c]);
}
