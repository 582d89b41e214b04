// A cache of f32 or f16 is read where it lies. Any other, and one in pages, is first decoded into plain rows of f32, by
// a pass for the keys and one for the values. The last pass works as the portable kernel does, and a workgroup has up
// to 4 * GROUP columns of one head's result.
#include "portable.glsl"

#include "part.glsl"

INPUT(0, float, q);
INPUT(1, uint, k);
INPUT(2, uint, v);
OUTPUT(3, float, result);
INPUT(4, uint, mask);
INPUT(5, float, slopes);
INPUT(6, uint, pages);
OUTPUT(7, float, cache); // the decoded keys, then the values
INPUT(8, float, sinks);

// Token t sees the keys from first_key(t) up to, but without, end_key(t).
uint end_key(uint t)
{
    return p.causal != 0u ? p.n_kv - p.n_tokens + t + 1u : p.n_kv;
}

uint first_key(uint t)
{
    return end_key(t) - min(end_key(t), p.span);
}

uint decoded_values_start()
{
    return p.n_kv * p.n_kv_heads * p.head_dim;
}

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
#ifndef KV_TYPE
#define KV_TYPE format
#endif
#include "alibi.glsl"
#include "four.glsl"
#include "sigmoid.glsl"
#include "values.glsl"

#include "quads.glsl"

shared float scores[GROUP];
shared Part parts[GROUP];

vec4 four_decoded(uvec4 at)
{
    return vec4(cache[at.x], cache[at.y], cache[at.z], cache[at.w]);
}

vec4 four_of_key(uint key, uvec4 columns)
{
    if (p.decoded != 0u)
        return four_decoded(key * p.n_kv_heads * p.head_dim + columns);
    uint format = p.k_type;
    uvec4 at = p.k_offset + key * p.k_stride + columns;
    return LOAD4(k, at);
}

vec4 four_of_value(uint key, uvec4 columns)
{
    if (p.decoded != 0u)
        return four_decoded(decoded_values_start() + key * p.n_kv_heads * p.v_head_dim + columns);
    uint format = p.v_type;
    uvec4 at = p.v_offset + key * p.v_stride + columns;
    return LOAD4(v, at);
}

// LOWEST for a key that the mask hides.
float score(uint t, uint head, uint kv_head, uint key)
{
    uint added = p.masked != 0u ? mask[p.mask_offset + t * p.mask_stride + key] : 0u;
    if (added == MINUS_INFINITY)
        return LOWEST;
    float sum = 0.0;
    for (uint d = 0u; d < p.head_dim; d += 4u) {
        uvec4 columns = four_from(d, p.head_dim), at = p.q_offset + t * p.q_stride + head * p.head_dim + columns;
        vec4 counted = vec4(1, columns.y > columns.x, columns.z > columns.y, columns.w > columns.z);
        sum +=
            dot(counted * vec4(q[at.x], q[at.y], q[at.z], q[at.w]), four_of_key(key, kv_head * p.head_dim + columns));
    }
    sum *= p.scale;
    if (p.soft_cap != 0.0)
        sum = p.soft_cap * (2.0 * sigmoid(2.0 * sum / p.soft_cap) - 1.0); // a driver's tanh() may overflow
    sum += alibi_slope(p.max_bias, head, p.n_heads) * uintBitsToFloat(added);
    if (p.sloped != 0u)
        sum -= slopes[p.slopes_offset + head] * abs(float(p.n_kv + t) - float(p.n_tokens + key));
    return sum;
}

void attend()
{
    uint all_quads = (p.v_head_dim + 3u) / 4u, pieces = (all_quads + GROUP - 1u) / GROUP;
    uint t = group_index() / pieces / p.n_heads, head = group_index() / pieces % p.n_heads;
    if (is_spare(t >= p.n_tokens))
        return;
    uint kv_head = head / (p.n_heads / p.n_kv_heads), end = end_key(t);
    uint quads = min(all_quads, GROUP), teams = GROUP / quads, team = lane() / quads;
    uint column = 4u * (group_index() % pieces * GROUP + lane() % quads);

    Part part = Part(vec4(0), LOWEST / 4.0, 0.0); // with room to subtract from it
    for (uint start = first_key(t); start < end; start += GROUP) {
        uint count = min(end - start, GROUP);
        barrier();
        if (lane() < count)
            scores[lane()] = score(t, head, kv_head, start + lane());
        barrier();
        for (uint j = team; team < teams && j < count; j += teams)
            if (scores[j] > LOWEST) {
                vec4 value = four_of_value(start + j, kv_head * p.v_head_dim + four_from(column, p.v_head_dim));
                part = merge(part, Part(value, scores[j], 1.0));
            }
    }
    parts[lane()] = part;
    barrier();

    if (team == 0u) {
        for (uint other = 1u; other < teams; other++)
            part = merge(part, parts[other * quads + lane()]);
        if (p.with_sinks != 0u)
            part = merge(part, Part(vec4(0), sinks[p.sinks_offset + head], 1.0));
        vec4 mean = part.total == 0.0 ? vec4(0) : part.sum / part.total;
        for (uint c = 0u; c < 4u && column + c < p.v_head_dim; c++)
            result[p.out_offset + t * p.out_stride + head * p.v_head_dim + column + c] = mean[c];
    }
}
#endif

void main()
{
#ifdef OF_VALUES
    // An invocation decodes up to 16 values of a key.
    uint format = OF_VALUES != 0 ? p.v_type : p.k_type, start = OF_VALUES != 0 ? decoded_values_start() : 0u;
    uint offset = OF_VALUES != 0 ? p.v_offset : p.k_offset, stride = OF_VALUES != 0 ? p.v_stride : p.k_stride;
    uint width = p.n_kv_heads * (OF_VALUES != 0 ? p.v_head_dim : p.head_dim), pieces = (width + 15u) / 16u;
    uint key = first_key(0u) + global_index() / pieces, c = global_index() % pieces * 16u, row = key;
    if (key >= p.n_kv)
        return;
    if (p.page_size != 0u)
        row = pages[p.pages_offset + key / p.page_size] * p.page_size + key % p.page_size;
    uint from = offset + row * stride, to = start + key * width, end = min(c + 16u, width);
    for (; c + RUN <= end; c += RUN) {
        Run run = run_at(from, c / RUN);
        for (uint j = 0u; j < RUN; j++)
            cache[to + c + j] = weight(run, j);
    }
    for (; c < end; c++)
        cache[to + c] = plain_at(from + c);
#else
    attend();
#endif
}
