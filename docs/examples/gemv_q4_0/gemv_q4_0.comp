#version 450
// y = W x, a thread for each row. A block of W is 18 bytes: an f16 scale, then 32 weights of 4 bits.
layout(local_size_x = 64) in;

layout(binding = 0) readonly buffer W
{
    uint w[];
};
layout(binding = 1) readonly buffer X
{
    float x[];
};
layout(binding = 2) writeonly buffer Y
{
    float y[];
};
layout(push_constant) uniform Params
{
    uint m, k;
};

uint byte_at(uint at)
{
    return (w[at / 4] >> (at % 4 * 8)) & 255;
}

void main()
{
    uint row = gl_GlobalInvocationID.x;
    if (row >= m)
        return;
    float sum = 0;
    for (uint block = 0; block < k / 32; block++) {
        uint at = (row * (k / 32) + block) * 18;
        float d = unpackHalf2x16(byte_at(at) | byte_at(at + 1) << 8).x;
        for (uint j = 0; j < 16; j++) {
            int pair = int(byte_at(at + 2 + j));
            sum += d * float((pair & 15) - 8) * x[block * 32 + j];
            sum += d * float((pair >> 4) - 8) * x[block * 32 + j + 16];
        }
    }
    y[row] = sum;
}
