; What the forms of flash attention share. They know of no causal order: the mask holds it. As in llama.cpp, a copy
; first turns the mask into f16, which is exact for 0 and minus infinity.
[kernel]
op = attention
preprocess = true
defines = Q_F32, K_F16, V_F16, DST_F32, HEAD_DIM_QK=head_dim, HEAD_DIM_V=head_dim
where = !causal && kv_type == f16 && head_dim % 4 == 0 && head_dim <= 128 &&
    (k_offset | k_stride | v_offset | v_stride | out_offset) % 4 == 0
; The mask is added.
waives = hidden_values

[scratch]
; The vector form reads a whole tile of it, and ignores what lies past the row.
mask16 = 2 * (n_tokens * n_kv + 32)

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

[pass cast]
when = masked
source = $ROOT/ggml/src/ggml-webgpu/wgsl-shaders/cpy.wgsl
defines = SRC_F32, DST_F16, WG_SIZE=256
bindings = mask, mask16, params
groups = cdiv(n_tokens * n_kv, 256)

[params cast]
ne = n_tokens * n_kv
offset_src = mask_offset
offset_dst = 0
stride_src0 = 1
stride_src1 = mask_stride
stride_dst0 = 1
stride_dst1 = n_kv
src_ne0 = n_kv
src_ne1 = n_tokens
src_ne2 = 1
dst_ne0 = n_kv
dst_ne1 = n_tokens
dst_ne2 = 1
