#include "order.cl"
#include "reduce.cl"
#include "sigmoid.cl"

enum { MOST_EXPERTS = 1024 };

REDUCTION(group_max, float, fmax(a, b))
REDUCTION(group_sum, float, a + b)

// Integers have a total order, so ranks are distinct even with NaN.
uint rank_of(local const uint *keys, uint n_experts, uint e)
{
    uint rank = 0;
    for (uint other = 0; other < n_experts; other++)
        rank += other < e ? keys[other] >= keys[e] : keys[other] > keys[e];
    return rank;
}

kernel void moe_route(global const float *scores, global const float *bias, global uint *ids, global float *weight,
                      uint n_experts, uint n_used, uint by_sigmoid, uint biased, uint renormalize, uint scores_offset,
                      uint scores_stride, uint bias_offset, uint ids_offset, uint ids_stride, uint weight_offset,
                      uint weight_stride)
{
    local float parts[GROUP], shares[MOST_EXPERTS], chosen[MOST_EXPERTS];
    local uint keys[MOST_EXPERTS];
    size_t t = get_group_id(0);
    scores += scores_offset + t * scores_stride;
    float top = -FLT_MAX, total = 0, kept = 0;
    for (uint e = get_local_id(0); e < n_experts; e += GROUP)
        top = fmax(top, scores[e]);
    top = group_max(top, parts);
    for (uint e = get_local_id(0); e < n_experts; e += GROUP)
        total += exp(scores[e] - top);
    total = group_sum(total, parts);

    for (uint e = get_local_id(0); e < n_experts; e += GROUP) {
        shares[e] = by_sigmoid ? sigmoid(scores[e]) : exp(scores[e] - top) / total;
        keys[e] = ordered(biased ? shares[e] + bias[bias_offset + e] : scores[e]);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint e = get_local_id(0); e < n_experts; e += GROUP) {
        uint rank = rank_of(keys, n_experts, e);
        if (rank < n_used) {
            ids[ids_offset + t * ids_stride + rank] = e;
            chosen[rank] = shares[e];
            kept += shares[e];
        }
    }
    kept = group_sum(kept, parts);
    for (uint s = get_local_id(0); s < n_used; s += GROUP)
        weight[weight_offset + t * weight_stride + s] = renormalize ? chosen[s] / kept : chosen[s];
}
