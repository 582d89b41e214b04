#include "portable.glsl"

#include "order.glsl"
#include "reduce.glsl"
#include "sigmoid.glsl"

INPUT(0, float, scores);
INPUT(1, float, bias);
OUTPUT(2, uint, ids);
OUTPUT(3, float, weight);

const uint MOST_EXPERTS = 1024u;
shared uint keys[MOST_EXPERTS]; // integers have a total order, so ranks are distinct even with NaN
shared float chosen[MOST_EXPERTS];

REDUCTION(group_max, float, max(a, b))
REDUCTION(group_sum, float, a + b)

float share(float score, float top, float total)
{
    return p.by_sigmoid != 0u ? sigmoid(score) : exp(score - top) / total;
}

uint rank_of(uint e)
{
    uint rank = 0u, key = keys[e];
    for (uint other = 0u; other < p.n_experts; other++)
        rank += uint(other < e ? keys[other] >= key : keys[other] > key);
    return rank;
}

#ifdef GROUPED
#include "groups.glsl"
#endif

void main()
{
    uint t = group_index(), at = p.scores_offset + t * p.scores_stride;
    if (is_spare(t >= p.n_tokens))
        return;
    float top = LOWEST, total = 0.0, kept = 0.0;
    for (uint e = lane(); e < p.n_experts; e += GROUP)
        top = max(top, scores[at + e]);
    top = group_max(top);
    for (uint e = lane(); e < p.n_experts; e += GROUP)
        total += exp(scores[at + e] - top);
    total = group_sum(total);

    for (uint e = lane(); e < p.n_experts; e += GROUP) {
        float score = scores[at + e];
        keys[e] = ordered(floatBitsToUint(p.biased != 0u ? share(score, top, total) + bias[p.bias_offset + e] : score));
    }
#ifdef GROUPED
    drop_groups(at, top, total);
#endif
    barrier();
    for (uint e = lane(); e < p.n_experts; e += GROUP) {
        uint rank = rank_of(e);
        if (rank < p.n_used) {
            ids[p.ids_offset + t * p.ids_stride + rank] = e;
            chosen[rank] = share(scores[at + e], top, total);
            kept += chosen[rank];
        }
    }
    kept = max(group_sum(kept), 1.17549435e-38); // every chosen share may have underflowed
#ifdef FLOORED
    kept = max(kept + p.sum_eps, p.sum_floor);
#endif
#ifdef GROUPED
    for (uint s = lane(); s < p.n_used; s += GROUP)
        chosen[s] *= p.scale;
#endif
    for (uint s = lane(); s < p.n_used; s += GROUP)
        weight[p.weight_offset + t * p.weight_stride + s] = p.renormalize != 0u ? chosen[s] / kept : chosen[s];
}
