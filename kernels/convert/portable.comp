#include "portable.glsl"

INPUT(0, uint, x);
OUTPUT(1, uint, y);

#include "convert.glsl"

void main()
{
    convert(p.from, p.to, p.y_offset);
}
