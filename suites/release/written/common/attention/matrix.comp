#version 450
/* A subgroup takes SIDE queries of a head, and the workgroup walks the cache KEYS at a time. No lane knows which
 * elements of a matrix it holds, so scores pass through shared memory, where TEAM lanes share each query's softmax. */
#include "matrices.glsl"

layout(push_constant) uniform Params
{
    uint n_tokens, n_heads, n_kv_heads, n_kv;
    float scale;
};
INPUT(0, vec4, q);
INPUT(1, uvec4, k);
INPUT(2, uvec4, v);
OUTPUT(3, vec4, result);

#define QUERIES (SUBGROUPS * SIDE)
#define PARTS (HEAD_DIM / SIDE)
#define WIDTH (HEAD_DIM / 8)
#define PITCH (WIDTH + 1)
#define SCORE_PITCH (KEYS / 4 + 1)
#define WEIGHT_PITCH (KEYS / 8 + 1)
#define TEAM (LANES > 4 * SIDE ? LANES / SIDE : 4)
#define OWN_QUERIES (SIDE * TEAM / LANES)
#define OWN_KEYS (KEYS / TEAM)
#define OWN_QUERY(n) (gl_SubgroupID * SIDE + (n) * (LANES / TEAM) + LANE / TEAM)

const float UNSEEN = -1e37; /* with room to subtract from it */

shared uvec4 tile[(KEYS > QUERIES ? KEYS : QUERIES) * PITCH]; /* the queries, then keys and values in turn */
shared vec4 scores[QUERIES * SCORE_PITCH];                    /* also each query's rescaling, and the results */
shared uvec4 weights[QUERIES * WEIGHT_PITCH];

uvec4 next[(KEYS * WIDTH + THREADS - 1) / THREADS];
left_matrix queries[PARTS];
sum_matrix sums[PARTS];
float top[OWN_QUERIES], total[OWN_QUERIES];

/* Keys past the last repeat it, and get no weight. */
#define FETCH(cache, first)                                                                                            \
    FOR_FIXED(uint n = 0; n < next.length(); n++) {                                                                    \
        uint i = n * THREADS + THREAD;                                                                                 \
        next[n] = cache[(min(first + i / WIDTH, n_kv - 1) * n_kv_heads + kv_head) * WIDTH + i % WIDTH];                \
    }

void fill_tile()
{
    barrier();
    FOR_FIXED(uint n = 0; n < next.length(); n++) {
        uint i = n * THREADS + THREAD;
        if (i < KEYS * WIDTH)
            tile[i / WIDTH * PITCH + i % WIDTH] = next[n];
    }
    barrier();
}

void load_queries(uint first, uint head)
{
    FOR_FIXED(uint n = 0; n < QUERIES * WIDTH; n += THREADS) {
        uint i = n + THREAD, at = ((min(first + i / WIDTH, n_tokens - 1) * n_heads + head) * WIDTH + i % WIDTH) * 2;
        if (i < QUERIES * WIDTH)
            tile[i / WIDTH * PITCH + i % WIDTH] = to_halves(q[at], q[at + 1]);
    }
    barrier();
    FOR_FIXED(uint d = 0; d < PARTS; d++)
        coopMatLoad(queries[d], tile, gl_SubgroupID * SIDE * PITCH + d * SIDE_HALVES, PITCH, BY_ROWS);
}

void score()
{
    FOR_FIXED(uint key = 0; key < KEYS; key += SIDE) {
        sum_matrix sum = sum_matrix(0);
        FOR_FIXED(uint d = 0; d < PARTS; d++) {
            right_matrix keys;
            coopMatLoad(keys, tile, key * PITCH + d * SIDE_HALVES, PITCH, BY_COLUMNS);
            sum = coopMatMulAdd(queries[d], keys, sum);
        }
        coopMatStore(sum, scores, gl_SubgroupID * SIDE * SCORE_PITCH + key / 4, SCORE_PITCH, BY_ROWS);
    }
    subgroupBarrier();
}

/* Of this lane's query n, which sees `seen` keys of the tile. Returns the factor for its sums so far. */
float weigh(uint n, int seen)
{
    uint first = LANE % TEAM * OWN_KEYS;
    vec4 own[OWN_KEYS / 4], most = vec4(top[n]);
    FOR_FIXED(uint i = 0; i < own.length(); i++) {
        bvec4 visible = lessThan(int(first + 4 * i) + ivec4(0, 1, 2, 3), ivec4(seen));
        own[i] = mix(vec4(UNSEEN), scale * scores[OWN_QUERY(n) * SCORE_PITCH + first / 4 + i], visible);
        most = max(most, own[i]);
    }
    float highest = max(max(most.x, most.y), max(most.z, most.w));
    FOR_FIXED(uint apart = 1; apart < TEAM; apart *= 2)
        highest = max(highest, subgroupShuffleXor(highest, apart));
    float factor = exp(top[n] - highest);
    vec4 added = vec4(0);
    FOR_FIXED(uint i = 0; i < own.length(); i += 2) {
        vec4 a = exp(own[i] - highest), b = exp(own[i + 1] - highest);
        weights[OWN_QUERY(n) * WEIGHT_PITCH + first / 8 + i / 2] = to_halves(a, b);
        added += a + b;
    }
    top[n] = highest;
    total[n] = total[n] * factor + (added.x + added.y + added.z + added.w);
    return factor;
}

/* Multiplies each query's sums by its factor. */
void rescale(float factors[OWN_QUERIES])
{
    subgroupBarrier();
    FOR_FIXED(uint n = 0; n < OWN_QUERIES; n++)
        if (LANE % TEAM < SIDE_FLOATS)
            scores[OWN_QUERY(n) * SCORE_PITCH + LANE % TEAM] = vec4(factors[n]);
    subgroupBarrier();
    sum_matrix by_row;
    coopMatLoad(by_row, scores, gl_SubgroupID * SIDE * SCORE_PITCH, SCORE_PITCH, BY_ROWS);
    FOR_FIXED(uint d = 0; d < PARTS; d++)
        sums[d] = sums[d] * by_row;
}

void add_values()
{
    FOR_FIXED(uint key = 0; key < KEYS; key += SIDE) {
        left_matrix shares;
        coopMatLoad(shares, weights, gl_SubgroupID * SIDE * WEIGHT_PITCH + key / 8, WEIGHT_PITCH, BY_ROWS);
        FOR_FIXED(uint d = 0; d < PARTS; d++) {
            right_matrix values;
            coopMatLoad(values, tile, key * PITCH + d * SIDE_HALVES, PITCH, BY_ROWS);
            sums[d] = coopMatMulAdd(shares, values, sums[d]);
        }
    }
}

void store(uint first, uint head)
{
    FOR_FIXED(uint n = 0; n < OWN_QUERIES; n++)
        FOR_FIXED(uint apart = 1; apart < TEAM; apart *= 2)
            total[n] += subgroupShuffleXor(total[n], apart);
    FOR_FIXED(uint d = 0; d < PARTS; d++) {
        subgroupBarrier();
        coopMatStore(sums[d], scores, gl_SubgroupID * SIDE * SCORE_PITCH, SCORE_PITCH, BY_ROWS);
        subgroupBarrier();
        FOR_FIXED(uint n = 0; n < OWN_QUERIES; n++) {
            uint token = first + OWN_QUERY(n), i = LANE % TEAM;
            if (token < n_tokens && i < SIDE_FLOATS)
                result[((token * n_heads + head) * PARTS + d) * SIDE_FLOATS + i] =
                    scores[OWN_QUERY(n) * SCORE_PITCH + i] / total[n];
        }
    }
}

void main()
{
    /* The last queries see the most keys, so they start first. */
    uint first = (gl_NumWorkGroups.y - 1 - gl_WorkGroupID.y) * QUERIES, past = n_kv - n_tokens;
    uint head = gl_WorkGroupID.x, kv_head = head / (n_heads / n_kv_heads);
    FETCH(k, 0)
    load_queries(first, head);
    FOR_FIXED(uint d = 0; d < PARTS; d++)
        sums[d] = sum_matrix(0);
    FOR_FIXED(uint n = 0; n < OWN_QUERIES; n++) {
        top[n] = UNSEEN;
        total[n] = 0;
    }
    for (uint start = 0; start < min(past + first + QUERIES, n_kv); start += KEYS) {
        fill_tile();
        FETCH(v, start)
        score();
        float factors[OWN_QUERIES];
        FOR_FIXED(uint n = 0; n < OWN_QUERIES; n++)
            factors[n] = weigh(n, int(past + first + OWN_QUERY(n) + 1 - start));
        rescale(factors);
        fill_tile();
        FETCH(k, start + KEYS)
        add_values();
    }
    store(first, head);
}
