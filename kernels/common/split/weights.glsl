// Takes the place of ../weights.glsl for block formats in the layout `split`, through include_dirs. BLOCKS counts the
// blocks of the whole operand, which is at the first binding.
#include "../pieces.glsl"

#define RUN 16u
#define plain_at(at) 0.0 // a row of blocks never ends inside a run

const piece_format FORMAT = OF_TYPE(format, TYPE);
SPLIT_MATRIX(0, block, TYPE, BLOCKS, FORMAT.values)

// The first run of a piece.
#define Run piece

Run run_at(uint row, uint i)
{
    uint runs = FORMAT.values / RUN, run = i % runs, side = run / FORMAT.apart % 2u;
    uint index = run / (2u * FORMAT.apart) * FORMAT.apart + run % FORMAT.apart;
    piece both = block_piece(block(row + i / runs, index), index);
    return side == 0u ? both
                      : piece(uvec4[2](both.levels[1], both.levels[0]), both.scale.yx, both.zero.yx, both.minimum.yx);
}

float weight(Run run, uint j)
{
    return piece_weights(FORMAT, run, 0u, j / 4u)[j % 4u];
}
