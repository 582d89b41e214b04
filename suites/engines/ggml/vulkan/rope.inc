; The angle is an f32: the position times a power of the ratio between two frequencies. With YaRN, the shader has a factor
; of its own in the magnitude.
[kernel]
include = common.inc
op = rope
defines = SRC0=x_type, DST=y_type, ROPE_D_TYPE=D_TYPE
bindings = x, positions, factors, y, -
groups = min(n_tokens * n_heads, 32768), cdiv(head_dim, 512), cdiv(n_tokens * n_heads, 32768)
where = listed && x_type != bf16 && (y_type == f16 || y_type == x_type)
rounds = angle:f32

[params]
pc.nrows = n_tokens * n_heads
pc.n_dims = n_rot
pc.freq_scale = 1.0 / stretch
pc.ext_factor = stretch > 1.0
pc.corr_dims[0] = ramp_low
pc.corr_dims[1] = ramp_high
pc.attn_factor = magnitude / (1 + 0.1 * log(stretch))
pc.theta_scale = pow(base, -2.0 / n_rot)
pc.has_ff = scaled
pc.ne00 = head_dim
pc.ne01 = n_heads
pc.ne02 = n_tokens
pc.nb01 = head_dim
pc.nb02 = x_stride
pc.nb11 = head_dim
pc.nb12 = y_stride
pc.a_offset = x_offset
pc.d_offset = y_offset
