; What the forms of flash attention share. With no mask every key is seen, which is causal only for one token.
[kernel]
op = attention
preprocess = true
defines = Q_F32, DST_F32, HEAD_DIM_QK=head_dim, HEAD_DIM_V=head_dim
where = n_tokens == 1 && head_dim % 4 == 0 && head_dim <= 128 && (k_offset | k_stride | v_offset | v_stride | out_offset) % 4 == 0

[params]
offset_q = q_offset
offset_k = k_offset
offset_v = v_offset
offset_dst = out_offset
n_heads = n_heads
seq_len_q = n_tokens
seq_len_kv = n_kv
stride_q1 = q_stride
stride_q2 = head_dim
stride_k1 = k_stride
stride_k2 = head_dim
stride_v1 = v_stride
stride_v2 = head_dim
mask_ne2 = 1
mask_ne3 = 1
q_per_kv = n_heads / n_kv_heads
scale = scale
* = 0
