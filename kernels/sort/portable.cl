// A value's place is the count of those that go before it: first within its tile, and then in all the sorted tiles.
#include "order.cl"

enum { TILE = 256 };

// A key above its column, so that no two are equal.
ulong entry(global const float *x, uint col, bool by_magnitude, bool descending)
{
    uint key = ordered(by_magnitude ? fabs(x[col]) : x[col]);
    return upsample(descending ? ~key : key, col);
}

kernel void sort_tiles(global const float *x, global ulong *sorted, uint rows, uint cols, uint by_magnitude,
                       uint descending, uint x_offset, uint x_stride)
{
    size_t row = get_global_id(0) / cols;
    if (row >= rows)
        return;
    x += x_offset + row * x_stride;
    uint col = get_global_id(0) % cols, start = col - col % TILE, rank = 0;
    ulong own = entry(x, col, by_magnitude, descending);
    for (uint other = start; other < min(start + TILE, cols); other++)
        rank += entry(x, other, by_magnitude, descending) < own;
    sorted[row * cols + start + rank] = own;
}

kernel void merge_tiles(global const float *x, global const ulong *sorted, global float *y, global uint *index,
                        uint rows, uint cols, uint x_offset, uint x_stride, uint y_offset, uint y_stride,
                        uint index_offset, uint index_stride)
{
    size_t row = get_global_id(0) / cols;
    if (row >= rows)
        return;
    ulong own = sorted[get_global_id(0)];
    uint rank = 0;
    for (uint start = 0; start < cols; start += TILE) {
        uint low = start, high = min(start + TILE, cols);
        while (low < high) {
            uint middle = (low + high) / 2;
            if (sorted[row * cols + middle] < own)
                low = middle + 1;
            else
                high = middle;
        }
        rank += low - start;
    }
    y[y_offset + row * y_stride + rank] = x[x_offset + row * x_stride + (uint)own];
    index[index_offset + row * index_stride + rank] = (uint)own;
}
