#include "portable.glsl"

INPUT(0, uint, x);
OUTPUT(1, uint, y); // the cache

#include "convert.glsl"

void main()
{
    convert(TYPE_F32, p.type, p.y_offset + p.pos * p.y_stride);
}
