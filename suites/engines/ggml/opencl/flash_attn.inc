[kernel]
include = common.inc
op = attention
where = head_dim == 64 && (q_offset | q_stride | k_offset | k_stride | v_offset | v_stride | out_offset | out_stride) % 4 == 0
waives = hidden_values ; the mask is added to the scores

[scratch]
both = 2 * n_tokens * n_kv

[pass causal]
when = !masked
source = causal_mask.cl
entry = causal_mask
groups = n_kv, n_tokens
local = 1
args = null, i32(0), i32(0), both

[pass causal and masked]
when = masked
source = causal_mask.cl
entry = causal_mask
groups = n_kv, n_tokens
local = 1
args = mask, i32(mask_offset), i32(mask_stride), both

[pass attend]
defines = DK=head_dim, DV=head_dim, BLOCK_M=64, BLOCK_N=32, FA_SG=32
args = q, u64(4 * q_offset), k, u64(kv_type_bytes * k_offset), v, u64(kv_type_bytes * v_offset),
       out, u64(4 * out_offset), f32(scale), i32(n_tokens), i32(n_kv), i32(0), i32(n_heads),
       u64(4 * q_stride), u64(4 * head_dim), u64(0),
       u64(kv_type_bytes * k_stride), u64(kv_type_bytes * head_dim), u64(0),
       u64(kv_type_bytes * v_stride), u64(kv_type_bytes * head_dim), u64(0),
       u64(4 * head_dim), u64(4 * out_stride), u64(0),
       f32(0), f32(1), f32(1), i32(1 << floor(log2(n_heads))), f32(0), i32(n_kv_heads),
       both, u64(0), u64(2 * n_kv), u64(0), u64(0), i32(1), i32(1), null, u64(0)
