#version 450
#extension GL_EXT_shader_16bit_storage : require
#include "narrow.glsl"
#include "overlap.glsl"
#include "team.glsl"
#include "wide.glsl"

/* A head is 2 * pieces vectors. Only the stores wait for `pos`, which lies in a buffer since it changes. */
layout(push_constant) uniform Sizes
{
    uint n_tokens, n_heads, n_kv_heads, pieces, team_bits, half_split, head_normed;
    float eps;
};
layout(binding = 9) uniform Position
{
    uint pos;
};

#if KV_TYPE == TYPE_F32
#define cached wide
#define narrowed(v) (v)
#elif WIDTH == 4
#define cached u16vec4
#define narrowed(v)                                                                                                    \
    u16vec4(uvec4(bits_of(KV_TYPE, v.x), bits_of(KV_TYPE, v.y), bits_of(KV_TYPE, v.z), bits_of(KV_TYPE, v.w)))
#else
#define cached uint16_t
#define narrowed(v) uint16_t(bits_of(KV_TYPE, v))
#endif

FRESH_INPUT(0, wide, query);
FRESH_INPUT(1, wide, key);
FRESH_INPUT(2, wide, value);
INPUT(3, wide, table);
FRESH_OUTPUT(4, wide, q);
FRESH_OUTPUT(5, cached, keys);
FRESH_OUTPUT(6, cached, values);
INPUT(7, wide, q_norm);
INPUT(8, wide, k_norm);

const uint QUERY = 0, KEY = 1, VALUE = 2;

struct Head {
    uint kind, token, start; /* in its own operand */
};

/* Two vectors of a head that hold WIDTH whole pairs, and all that is needed to turn them. */
struct Piece {
    wide x[2], weight[2], turn[2];
};

/* The heads of a token are its queries, then its keys, then its values. */
Head head_at(uint index)
{
    uint heads = n_heads + 2 * n_kv_heads, token = index / heads, h = index % heads;
    if (h < n_heads)
        return Head(QUERY, token, (token * n_heads + h) * 2 * pieces);
    bool is_key = h < n_heads + n_kv_heads;
    h -= n_heads + (is_key ? 0 : n_kv_heads);
    return Head(is_key ? KEY : VALUE, token, (token * n_kv_heads + h) * 2 * pieces);
}

/* A vector of four holds two neighbouring pairs, so a team may take whole lines of memory in either order of pairs. */
uint place_of(uint piece, uint side)
{
    return half_split != 0 || WIDTH == 4 ? piece + side * pieces : 2 * piece + side;
}

Piece load(Head head, uint piece)
{
    Piece p;
    FOR_UNROLLED(uint side = 0; side < 2; side++) {
        uint i = place_of(piece, side), at = head.start + i;
        p.x[side] = head.kind == QUERY ? query[at] : head.kind == KEY ? key[at] : value[at];
        p.turn[side] = table[head.token * 2 * pieces + (half_split != 0 ? 2 * piece + side : i)];
        p.weight[side] = head_normed == 0 ? wide(1) : head.kind == QUERY ? q_norm[i] : k_norm[i];
    }
    return p;
}

float squares_of(Piece p)
{
    return dot(p.x[0], p.x[0]) + dot(p.x[1], p.x[1]);
}

/* Sorts the values of two vectors into the even and the odd ones, and back. */
void unzip(inout wide v[2])
{
#if WIDTH == 4
    v = vec4[](vec4(v[0].xz, v[1].xz), vec4(v[0].yw, v[1].yw));
#endif
}

void zip(inout wide v[2])
{
#if WIDTH == 4
    v = vec4[](vec4(v[0].xy, v[1].xy).xzyw, vec4(v[0].zw, v[1].zw).xzyw);
#endif
}

wide[2] turned(Piece p, float gain)
{
    wide v[2] = {p.x[0] * gain * p.weight[0], p.x[1] * gain * p.weight[1]};
    unzip(p.turn);
    if (half_split == 0)
        unzip(v);
    v = wide[](v[0] * p.turn[0] - v[1] * p.turn[1], v[0] * p.turn[1] + v[1] * p.turn[0]);
    if (half_split == 0)
        zip(v);
    return v;
}

void store(Head head, uint piece, Piece p, float gain)
{
    wide result[2] = head.kind == VALUE ? p.x : turned(p, gain);
    FOR_UNROLLED(uint side = 0; side < 2; side++) {
        uint at = head.start + place_of(piece, side), in_cache = pos * n_kv_heads * 2 * pieces + at;
        if (head.kind == QUERY)
            q[at] = result[side];
        else if (head.kind == KEY)
            keys[in_cache] = narrowed(result[side]);
        else
            values[in_cache] = narrowed(result[side]);
    }
}

/* A thread holds its first piece in registers, and has more only if a head is too long for a subgroup. */
void main()
{
    uint index = team_index(team_bits), count = n_tokens * (n_heads + 2 * n_kv_heads);
    uint first = team_member(team_bits), team = 1u << team_bits;
    /* A spare thread still takes part in the sum, and repeats the last loads. */
    Head head = head_at(min(index, count - 1));
    if (!await_inputs())
        return;
    Piece held = load(head, min(first, pieces - 1));
    float gain = 1;
    if (head_normed != 0) {
        float squares = first < pieces ? squares_of(held) : 0;
        for (uint piece = first + team; piece < pieces; piece += team)
            squares += squares_of(load(head, piece));
        gain = inversesqrt(team_add(team_bits, squares) / float(2 * WIDTH * pieces) + eps);
    }
    for (uint piece = first; index < count && piece < pieces; piece += team) {
        if (piece != first)
            held = load(head, piece);
        store(head, piece, held, gain);
    }
    announce_outputs();
}
