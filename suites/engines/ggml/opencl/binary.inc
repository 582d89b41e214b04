[kernel]
include = common.inc
groups = rows
local = 64
args = a, u64(4 * a_offset), b, u64(4 * b_offset), y, u64(4 * y_offset),
       i32(cols), i32(rows), i32(1), i32(1), u64(4), u64(4 * a_stride), u64(0), u64(0),
       i32(cols), i32(broadcast ? 1 : rows), i32(1), i32(1), u64(4), u64(4 * b_stride), u64(0), u64(0),
       i32(cols), i32(rows), i32(1), i32(1), u64(4), u64(4 * y_stride), u64(0), u64(0)
