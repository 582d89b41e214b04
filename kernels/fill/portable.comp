#include "portable.glsl"

OUTPUT(0, float, y);

void main()
{
    uint row = global_index() / p.cols, col = global_index() % p.cols;
    if (row < p.rows)
        y[p.y_offset + row * p.y_stride + col] = p.value;
}
