[kernel]
include = common.inc
op = embed
groups = n_tokens
local = 64
args = table, u64(type_bytes * table_offset), tokens, u64(4 * tokens_offset), y, u64(4 * y_offset),
       i32(dim), u64(type_bytes * table_stride), u64(0), u64(0), i32(n_tokens), u64(4), u64(0), u64(0),
       u64(4 * y_stride), u64(0), u64(0)
