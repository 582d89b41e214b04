#include "values.cl"

kernel void convert(global const void *x, global void *y, uint rows, uint cols, uint from, uint to, uint x_offset,
                    uint x_stride, uint y_offset, uint y_stride)
{
    size_t row = get_global_id(0) / cols, col = get_global_id(0) % cols;
    if (row < rows)
        store(to, y, y_offset + row * y_stride + col, load(from, x, x_offset + row * x_stride + col));
}
