// Two passes turn the keys and the values into plain rows of f32, whatever their formats and pages. In the third, a
// workgroup scores GROUP keys at a time, and each invocation owns one column of the result.
#include "portable.glsl"

#include "alibi.glsl"

INPUT(0, float, q);
INPUT(1, uint, k);
INPUT(2, uint, v);
OUTPUT(3, float, result);
INPUT(4, uint, mask);
INPUT(5, float, slopes);
INPUT(6, uint, pages);
OUTPUT(7, float, cache); // the keys, then the values

#ifdef OF_VALUES // in the passes that decode
#if OF_VALUES
#define w v
#else
#define w k
#endif
#ifndef TYPE
#define TYPE format // OpenCL compiles once for all formats
#endif
#include "weights.glsl"
#else
shared float scores[GROUP];

// LOWEST for a key that the mask hides.
float score(uint t, uint head, uint kv_at, uint key)
{
    uint added = p.masked != 0u ? mask[p.mask_offset + t * p.mask_stride + key] : 0u;
    if (added == MINUS_INFINITY)
        return LOWEST;
    uint query = p.q_offset + t * p.q_stride + head * p.head_dim, at = key * p.n_kv_heads * p.head_dim + kv_at;
    float sum = 0.0;
    for (uint d = 0u; d < p.head_dim; d++)
        sum += q[query + d] * cache[at + d];
    sum = p.scale * sum + alibi_slope(p.max_bias, head, p.n_heads) * uintBitsToFloat(added);
    if (p.sloped != 0u)
        sum -= slopes[p.slopes_offset + head] * abs(float(p.n_kv + t) - float(p.n_tokens + key));
    return sum;
}

void attend()
{
    uint pieces = (p.head_dim + GROUP - 1u) / GROUP, query = group_index() / pieces;
    uint t = query / p.n_heads, head = query % p.n_heads, d = group_index() % pieces * GROUP + lane();
    if (is_spare(t >= p.n_tokens))
        return;
    uint seen = p.causal != 0u ? p.n_kv - p.n_tokens + t + 1u : p.n_kv;
    uint width = p.n_kv_heads * p.head_dim, kv_at = head / (p.n_heads / p.n_kv_heads) * p.head_dim;
    float top = LOWEST / 4.0, total = 0.0, sum = 0.0; // with room to subtract from it
    for (uint start = 0u; start < seen; start += GROUP) {
        uint count = min(seen - start, GROUP);
        barrier();
        if (lane() < count)
            scores[lane()] = score(t, head, kv_at, start + lane());
        barrier();
        for (uint j = 0u; d < p.head_dim && j < count; j++)
            if (scores[j] > LOWEST) {
                float higher = max(top, scores[j]), fade = exp(top - higher), share = exp(scores[j] - higher);
                total = total * fade + share;
                sum = sum * fade + share * cache[(p.n_kv + start + j) * width + kv_at + d];
                top = higher;
            }
    }
    if (d < p.head_dim)
        result[p.out_offset + t * p.out_stride + head * p.head_dim + d] = total == 0.0 ? 0.0 : sum / total;
}
#endif

void main()
{
#ifdef OF_VALUES
    uint format = OF_VALUES != 0 ? p.v_type : p.k_type, start = OF_VALUES != 0 ? p.n_kv : 0u;
    uint offset = OF_VALUES != 0 ? p.v_offset : p.k_offset, stride = OF_VALUES != 0 ? p.v_stride : p.k_stride;
    // A piece is up to 16 values of a key. The grid has at most 65,535 workgroups, so an invocation may take several.
    uint width = p.n_kv_heads * p.head_dim, pieces = (width + 15u) / 16u;
    for (uint piece = global_index(); piece < p.n_kv * pieces; piece += 65535u * GROUP) {
        uint key = piece / pieces, c = piece % pieces * 16u, end = min(c + 16u, width), row = key;
        if (p.page_size != 0u)
            row = pages[p.pages_offset + key / p.page_size] * p.page_size + key % p.page_size;
        uint from = offset + row * stride, to = (start + key) * width;
        for (; c + RUN <= end; c += RUN) {
            Run run = run_at(from, c / RUN);
            for (uint j = 0u; j < RUN; j++)
                cache[to + c + j] = weight(run, j);
        }
        for (; c < end; c++)
            cache[to + c] = plain_at(from + c);
    }
#else
    attend();
#endif
}
