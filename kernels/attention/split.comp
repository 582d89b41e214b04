#version 450
/* A workgroup takes HEADS heads of a token, and one of PARTS shares of the keys. A team of TEAM lanes holds one key,
 * CHUNKS times 8 values to a lane, and runs an online softmax of its own. FORMS adds windows, soft caps and sinks. */
#include "subgroups.glsl"

#include "arithmetic.glsl"
#include "overlap.glsl"
#include "sigmoid.glsl"

#define octet mat2x4
#if KV_TYPE == TYPE_F16
#define stored uvec4
octet widen(uvec4 h)
{
    return octet(unpackHalf2x16(h.x), unpackHalf2x16(h.y), unpackHalf2x16(h.z), unpackHalf2x16(h.w));
}
#else
#define stored octet
#define widen
#endif

FRESH_INPUT(0, octet, q);
FRESH_INPUT(1, stored, k);
FRESH_INPUT(2, stored, v);
FRESH_OUTPUT(3, float, result);
INPUT(4, float, sinks);
layout(binding = 5) uniform Params
{
    uint n_tokens, n_heads, n_kv_heads, head_dim, n_kv, window, with_sinks;
    float scale, soft_cap;
};

/* The maximum starts far below any score, and a key past the end scores far below that. */
const float FLOOR = -1e37, HIDDEN = -1e38;
const uint SPAN = LANES / TEAM * KEYS; /* the keys that a subgroup takes at once, KEYS to a team */
const uint STRIDE = PARTS * SUBGROUPS * SPAN;

/* Each subgroup's online softmax, as merge() takes them. */
shared vec2 weights[HEADS][SUBGROUPS];
shared octet sums[HEADS][SUBGROUPS][CHUNKS * TEAM];
#define COUNT SUBGROUPS
#define WEIGHTS(h, i) weights[h][i]
#define SUM(h, i, d) sums[h][i][d / 8][d / 4 % 2][d % 4]
#include "merge.glsl"

uint octets, end; /* in a head, and of the keys that the token sees */
octet query[HEADS][CHUNKS], sum[HEADS][CHUNKS];
stored keys[KEYS][CHUNKS], values[KEYS][CHUNKS];
float top[HEADS], total[HEADS];

/* Which octet of a head this lane holds as chunk c. It may lie past the head's end, where the query is 0. */
uint place(uint c)
{
    return c * TEAM + LANE % TEAM;
}

/* This team's key j, when the subgroup's keys start at `first`. */
uint key_at(uint first, uint j)
{
    return first + LANE / TEAM * KEYS + j;
}

uint address(uint key, uint c)
{
    return (min(key, end - 1) * n_kv_heads + gl_WorkGroupID.y) * octets + min(place(c), octets - 1);
}

#define LOAD(held, cache, first)                                                                                       \
    if (first < end)                                                                                                   \
        FOR_UNROLLED(uint j = 0; j < KEYS; j++)                                                                        \
            FOR_UNROLLED(uint c = 0; c < CHUNKS; c++)                                                                  \
                held[j][c] = cache[address(key_at(first, j), c)];

float score_of(uint h, uint j)
{
    float score = 0;
    FOR_UNROLLED(uint c = 0; c < CHUNKS; c++) {
        octet key = widen(keys[j][c]);
        score += dot(query[h][c][0], key[0]) + dot(query[h][c][1], key[1]);
    }
    FOR_UNROLLED(uint step = 1; step < TEAM; step *= 2)
        score += subgroupShuffleXor(score, step);
#if FORMS
    if (soft_cap != 0)
        score = soft_cap * (2 * sigmoid(2 * score / soft_cap) - 1); /* a driver's tanh() may overflow */
#endif
    return score;
}

void rescale(uint h, float highest)
{
    float fade = exp(top[h] - highest);
    top[h] = highest;
    total[h] *= fade;
    FOR_UNROLLED(uint c = 0; c < CHUNKS; c++)
        sum[h][c] *= fade;
}

void absorb(uint h, float scores[KEYS])
{
    float highest = top[h];
    FOR_UNROLLED(uint j = 0; j < KEYS; j++)
        highest = max(highest, scores[j]);
    rescale(h, highest);
    FOR_UNROLLED(uint j = 0; j < KEYS; j++) {
        float weight = exp(scores[j] - highest);
        total[h] += weight;
        FOR_UNROLLED(uint c = 0; c < CHUNKS; c++)
            sum[h][c] += weight * widen(values[j][c]);
    }
}

/* Takes in the keys that are held. The next are asked for as soon as their registers are free. */
void attend(uint first)
{
    float scores[HEADS][KEYS];
    FOR_UNROLLED(uint h = 0; h < HEADS; h++)
        FOR_UNROLLED(uint j = 0; j < KEYS; j++) {
            float score = score_of(h, j);
            scores[h][j] = key_at(first, j) < end ? score : HIDDEN;
        }
    uint next = first + STRIDE;
    LOAD(keys, k, next)
    FOR_UNROLLED(uint h = 0; h < HEADS; h++)
        absorb(h, scores[h]);
    LOAD(values, v, next)
}

/* Joins the subgroup's teams, into its row of workgroup memory. */
void share(uint h)
{
    float highest = top[h];
    FOR_UNROLLED(uint step = TEAM; step < LANES; step *= 2)
        highest = max(highest, subgroupShuffleXor(highest, step));
    rescale(h, highest);
    FOR_UNROLLED(uint step = TEAM; step < LANES; step *= 2) {
        total[h] += subgroupShuffleXor(total[h], step);
        FOR_UNROLLED(uint c = 0; c < CHUNKS; c++)
            sum[h][c] += octet(subgroupShuffleXor(sum[h][c][0], step), subgroupShuffleXor(sum[h][c][1], step));
    }
    if (subgroupElect())
        weights[h][gl_SubgroupID] = vec2(highest, total[h]);
    if (LANE < TEAM)
        FOR_UNROLLED(uint c = 0; c < CHUNKS; c++)
            sums[h][gl_SubgroupID][place(c)] = sum[h][c];
}

void write(uint head, uint part, uint d, vec3 merged)
{
#if PARTS == 1
    result[head * head_dim + d] = merged.z / merged.y;
#else
    uint at = (head * PARTS + part) * (head_dim + 2);
    if (d < 2)
        result[at + d] = merged[d];
    result[at + 2 + d] = merged.z;
#endif
}

void main()
{
    uint token = gl_WorkGroupID.z / PARTS, part = gl_WorkGroupID.z % PARTS;
    uint head = (gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x) * HEADS, row = token * n_heads + head;
    uint first = (part * SUBGROUPS + gl_SubgroupID) * SPAN;
    octets = head_dim / 8;
    end = n_kv - n_tokens + token + 1;
#if FORMS
    first += end - min(end, window);
#endif

    /* The cache is far away and the query is near, so the cache is asked first. */
    LOAD(keys, k, first)
    LOAD(values, v, first)
#ifdef ASSAY_OVERLAP
    if (!await_inputs())
        return;
    /* Only the tokens' own keys are new, and may have been loaded too early. */
    if (first + SPAN > n_kv - n_tokens) {
        LOAD(keys, k, first)
        LOAD(values, v, first)
    }
#endif
    FOR_UNROLLED(uint h = 0; h < HEADS; h++) {
        top[h] = FLOOR;
        total[h] = 0;
        FOR_UNROLLED(uint c = 0; c < CHUNKS; c++) {
            query[h][c] = q[(row + h) * octets + min(place(c), octets - 1)] * (place(c) < octets ? scale : 0);
            sum[h][c] = octet(0);
        }
#if FORMS
        /* The first team starts as if it had seen the sink. */
        if (with_sinks != 0 && part == 0 && THREAD < TEAM) {
            top[h] = sinks[head + h];
            total[h] = 1;
        }
#endif
    }
    for (; first < end; first += STRIDE)
        attend(first);

    FOR_UNROLLED(uint h = 0; h < HEADS; h++)
        share(h);
    barrier();
    FOR_UNROLLED(uint h = 0; h < HEADS; h++)
        for (uint d = THREAD; d < head_dim; d += THREADS)
            write(row + h, part, d, merge(h, d));
    announce_outputs();
}
