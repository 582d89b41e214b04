#version 450
/* A workgroup takes HEADS heads of a token, and one of PARTS shares of the keys. A team of lanes holds one key, 8
 * values to a lane (CHUNKS times that if a subgroup is too small), and runs an online softmax of its own. */
#include "subgroups.glsl"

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

INPUT(0, octet, q);
INPUT(1, stored, k);
INPUT(2, stored, v);
OUTPUT(3, float, result);
layout(binding = 4) uniform Params
{
    uint n_tokens, n_heads, n_kv_heads, head_dim, n_kv;
    float scale;
};

shared float parts[SUBGROUPS][2 + min(8 * CHUNKS * LANES, 256)];
#define COUNT SUBGROUPS
#define PART(i, j) parts[i][j]
#include "merge.glsl"

/* The maximum starts far below any score, and a key past the end scores far below that. */
const float FLOOR = -1e37, HIDDEN = -1e38;
const uint KEYS = max(LOADS / CHUNKS, 1); /* that a team takes at once */

uint octets, team; /* in a head, and the lanes of a team: a power of two */
octet query[HEADS][CHUNKS], sum[HEADS][CHUNKS];
float top[HEADS], total[HEADS];

/* Which octet of a head this lane holds as chunk c. It may lie past the head's end, where the query is 0. */
uint place(uint c)
{
    return c * team + (LANE & team - 1);
}

void absorb(uint h, float scores[KEYS], stored values[KEYS][CHUNKS])
{
    float old = top[h];
    FOR_UNROLLED(uint j = 0; j < KEYS; j++)
        top[h] = max(top[h], scores[j]);
    float fade = exp(old - top[h]);
    total[h] *= fade;
    FOR_UNROLLED(uint c = 0; c < CHUNKS; c++)
        sum[h][c] *= fade;
    FOR_UNROLLED(uint j = 0; j < KEYS; j++) {
        float weight = exp(scores[j] - top[h]);
        total[h] += weight;
        FOR_UNROLLED(uint c = 0; c < CHUNKS; c++)
            sum[h][c] += weight * widen(values[j][c]);
    }
}

/* Takes in KEYS keys, from `first` on. */
void attend(uint kv_head, uint first, uint seen)
{
    stored keys[KEYS][CHUNKS], values[KEYS][CHUNKS];
    FOR_UNROLLED(uint j = 0; j < KEYS; j++)
        FOR_UNROLLED(uint c = 0; c < CHUNKS; c++) {
            uint at = (min(first + j, seen - 1) * n_kv_heads + kv_head) * octets + min(place(c), octets - 1);
            keys[j][c] = k[at];
            values[j][c] = v[at];
        }
    FOR_UNROLLED(uint h = 0; h < HEADS; h++) {
        float scores[KEYS];
        FOR_UNROLLED(uint j = 0; j < KEYS; j++) {
            float score = 0;
            FOR_UNROLLED(uint c = 0; c < CHUNKS; c++) {
                octet key = widen(keys[j][c]);
                score += dot(query[h][c][0], key[0]) + dot(query[h][c][1], key[1]);
            }
            FOR_UNROLLED(uint step = 1; step < min(LANES, 32); step *= 2)
                score += subgroupShuffleXor(score, step) * float(step < team);
            scores[j] = first + j < seen ? score : HIDDEN;
        }
        absorb(h, scores, values);
    }
}

/* Joins the subgroup's teams, into its row of `parts`. */
void share(uint h)
{
    float highest = subgroupMax(top[h]), fade = exp(top[h] - highest);
    float weights = subgroupAdd(total[h] * fade) / team;
    if (subgroupElect()) {
        parts[gl_SubgroupID][0] = highest;
        parts[gl_SubgroupID][1] = weights;
    }
    FOR_UNROLLED(uint c = 0; c < CHUNKS; c++) {
        octet own = sum[h][c] * fade;
        for (uint step = team; step < LANES; step *= 2)
            own += octet(subgroupShuffleXor(own[0], step), subgroupShuffleXor(own[1], step));
        if (LANE < team)
            FOR_UNROLLED(uint i = 0; i < 8; i++)
                parts[gl_SubgroupID][2 + 8 * place(c) + i] = own[i / 4][i % 4];
    }
}

void write(uint head)
{
    for (uint d = THREAD; d < head_dim; d += THREADS) {
        vec3 merged = merge(d);
#if PARTS == 1
        result[head * head_dim + d] = merged.z / merged.y;
#else
        uint at = (head * PARTS + gl_WorkGroupID.y) * (head_dim + 2);
        if (d < 2)
            result[at + d] = merged[d];
        result[at + 2 + d] = merged.z;
#endif
    }
}

void main()
{
    uint token = gl_WorkGroupID.z, head = token * n_heads + gl_WorkGroupID.x * HEADS;
    uint kv_head = gl_WorkGroupID.x * HEADS * n_kv_heads / n_heads, seen = n_kv - n_tokens + token + 1;
    octets = head_dim / 8;
    team = min(1u << findMSB(2 * octets - 1), LANES);
    FOR_UNROLLED(uint h = 0; h < HEADS; h++) {
        top[h] = FLOOR;
        total[h] = 0;
        FOR_UNROLLED(uint c = 0; c < CHUNKS; c++) {
            query[h][c] = q[(head + h) * octets + min(place(c), octets - 1)] * (place(c) < octets ? scale : 0);
            sum[h][c] = octet(0);
        }
    }

    uint span = LANES / team * KEYS; /* the keys that a subgroup takes at once */
    for (uint first = (gl_WorkGroupID.y * SUBGROUPS + gl_SubgroupID) * span; first < seen;
         first += PARTS * SUBGROUPS * span)
        attend(kv_head, first + LANE / team * KEYS, seen);

    FOR_UNROLLED(uint h = 0; h < HEADS; h++) {
        share(h);
        barrier();
        write(head + h);
        barrier();
    }
}
