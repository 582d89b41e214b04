#include "portable.glsl"

INPUT(0, uint, w);
INPUT(1, ivec4, q);
INPUT(2, float, d);
OUTPUT(3, float, y);

#include "product_q8.glsl"

void main()
{
    uint row = group_index();
    if (is_spare(row >= p.m))
        return;
    float sum = product_q8(row, 0u);
    if (lane() == 0u)
        y[row] = sum;
}
