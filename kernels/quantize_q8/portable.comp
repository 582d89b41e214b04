#include "portable.glsl"

INPUT(0, vec4, x);
OUTPUT(1, int, q);
OUTPUT(2, float, d);

void main()
{
    uint b = global_index();
    if (b >= p.blocks)
        return;
    vec4 sizes = vec4(0);
    for (uint i = 8u * b; i < 8u * b + 8u; i++)
        sizes = max(sizes, abs(x[i]));
    float scale = max(max(sizes.x, sizes.y), max(sizes.z, sizes.w)) / 127.0;
    d[b] = scale;
    for (uint i = 8u * b; i < 8u * b + 8u; i++) {
        ivec4 bytes = ivec4(round(x[i] / max(scale, 1e-34))) & 255;
        q[i] = bytes.x | bytes.y << 8 | bytes.z << 16 | bytes.w << 24;
    }
}
