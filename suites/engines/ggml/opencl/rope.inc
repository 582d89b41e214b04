; Without factors the kernel is given x again, which it tells by the pointer.
[kernel]
include = common.inc
op = rope
source = $ROOT/ggml/src/ggml-opencl/kernels/rope.cl
where = listed
rounds = angle:f32
groups = n_heads, n_tokens
local = 64

[pass plain]
when = !scaled
args = x, u64(4 * x_offset), positions, u64(4 * positions_offset), x, u64(4 * x_offset), y, u64(4 * y_offset),
       i32(head_dim), i32(n_heads), i32(n_tokens), i32(1), u64(4), u64(4 * head_dim), u64(4 * x_stride), u64(0),
       i32(head_dim), i32(n_heads), i32(n_tokens), i32(1), u64(4), u64(4 * head_dim), u64(4 * y_stride), u64(0),
       i32(0), i32(n_rot), i32(4096), f32(base), f32(1), f32(0), f32(1), f32(32), f32(1), i32(0)

[pass scaled]
when = scaled
args = x, u64(4 * x_offset), positions, u64(4 * positions_offset), factors, u64(4 * factors_offset), y, u64(4 * y_offset),
       i32(head_dim), i32(n_heads), i32(n_tokens), i32(1), u64(4), u64(4 * head_dim), u64(4 * x_stride), u64(0),
       i32(head_dim), i32(n_heads), i32(n_tokens), i32(1), u64(4), u64(4 * head_dim), u64(4 * y_stride), u64(0),
       i32(0), i32(n_rot), i32(4096), f32(base), f32(1), f32(0), f32(1), f32(32), f32(1), i32(0)
