// Keys come GROUP at a time. Each work-item scores one, the workgroup updates its softmax, and then each work-item
// adds up the weighted values of its own columns.
#include "reduce.cl"
#include "values.cl"

enum { WIDEST_HEAD = 512 };

typedef struct {
    uint n_tokens, n_heads, n_kv_heads, head_dim, n_kv, masked, kv_type;
    float scale;
    uint q_offset, q_stride, k_offset, k_stride, v_offset, v_stride, out_offset, out_stride, mask_offset, mask_stride;
} params;

REDUCTION(group_max, float, max(a, b))
REDUCTION(group_sum, float, a + b)

float dot_product(global const float *q, uint type, global const void *k, size_t at, uint count)
{
    float4 sums = 0;
    for (uint i = 0; i < count / 4; i++)
        sums += vload4(i, q) * (type == TYPE_F16 ? vload_half4(i, (global const half *)k + at)
                                                 : vload4(i, (global const float *)k + at));
    for (uint c = count - count % 4; c < count; c++)
        sums.x += q[c] * load(type, k, at + c);
    return sums.x + sums.y + sums.z + sums.w;
}

kernel void attention(global const float *q, global const void *k, global const void *v, global float *out,
                      global const float *mask, global const params *p)
{
    local float parts[GROUP], scores[GROUP], weights[GROUP], sums[WIDEST_HEAD];
    size_t t = get_group_id(0) / p->n_heads;
    uint lane = get_local_id(0), head = get_group_id(0) % p->n_heads, head_dim = p->head_dim;
    uint seen = p->n_kv - p->n_tokens + t + 1, kv_head = head / (p->n_heads / p->n_kv_heads) * head_dim;
    q += p->q_offset + t * p->q_stride + head * head_dim;
    for (uint c = lane; c < head_dim; c += GROUP)
        sums[c] = 0;

    float top = -FLT_MAX, total = 0;
    for (size_t start = 0; start < seen; start += GROUP) {
        size_t key = start + lane;
        bool live = key < seen && (!p->masked || mask[p->mask_offset + t * p->mask_stride + key] == 0);
        // Stored, so that the product is not fused with the subtraction below.
        scores[lane] =
            live ? p->scale * dot_product(q, p->kv_type, k, p->k_offset + key * p->k_stride + kv_head, head_dim) : top;
        float new_top = max(top, group_max(scores[lane], parts)), kept = exp(top - new_top);
        top = new_top;
        weights[lane] = live ? exp(scores[lane] - top) : 0;
        total = kept * total + weights[lane];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (uint c = lane; c < head_dim; c += GROUP) {
            float sum = kept * sums[c];
            for (uint j = 0; j < GROUP && start + j < seen; j++)
                sum += weights[j] * load(p->kv_type, v, p->v_offset + (start + j) * p->v_stride + kv_head + c);
            sums[c] = sum;
        }
    }
    total = group_sum(total, parts);
    for (uint c = lane; c < head_dim; c += GROUP)
        out[p->out_offset + t * p->out_stride + head * head_dim + c] = total == 0 ? 0 : sums[c] / total;
}
