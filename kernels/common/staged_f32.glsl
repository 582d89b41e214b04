/* The tile of staged_x.glsl as f32, and its products with a piece or with eight plain weights. */
#pragma once

/* A lane reads a span of 8 or 16 values. The first vectors of all spans lie together, then the second, and so on. */
const uint SPAN_VECTORS = UNIT == 8 ? 2 : 4, SPANS = TILE_BLOCKS * 8 / SPAN_VECTORS;
shared vec4 staged[SPAN_VECTORS][(SPANS + 7) / 8 * 8 + 8 / SPAN_VECTORS];

void keep_quarter(bool is_in_tile, uint b, mat2x4 values)
{
    if (!is_in_tile)
        return;
    FOR_UNROLLED(uint i = 0; i < 2; i++)
        staged[LANE % SPAN_VECTORS][UNIT == 8 ? 4 * b + 2 * i + LANE % 4 / 2 : bank_order(2 * b + i)] = values[i];
}

/* One chain of fused multiply-adds, where dot() would need an addition more. */
float add_products(float sum, vec4 weights, vec4 values)
{
    return fma(weights.w, values.w, fma(weights.z, values.z, fma(weights.y, values.y, fma(weights.x, values.x, sum))));
}

#if UNIT == 8
float dot_eight(mat2x4 weights, uint index)
{
    uint span = index - 4 * tile_start;
    return add_products(add_products(0, weights[0], staged[0][span]), weights[1], staged[1][span]);
}
#else
float dot_piece(piece_format format, piece p, uint index)
{
    uvec2 places = places_of(format, index);
    float total = 0;
    FOR_UNROLLED(uint r = 0; r < 2; r++) {
        float products = 0, sum = 0;
        FOR_UNROLLED(uint i = 0; i < 4; i++) {
            vec4 values = staged[i][places[r]];
            products = add_products(products, piece_levels(format, p, r, i), values);
            sum = add_products(sum, vec4(1), values);
        }
        total += products * p.scale[r];
        if (format.kind == WITH_MINIMUM)
            total -= sum * p.minimum[r];
    }
    return total;
}
#endif
