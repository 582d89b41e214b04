; Dense weights by up to eight dense vectors. On NVIDIA's cards four subgroups share the long rows of a small matrix.
; With SUBGROUPS=1 one always does, as on AMD's.
[kernel]
include = common.inc
op = gemm
defines += WEIGHTS=type, DST=f32, USE_SUBGROUP_ADD=1
constants = 0=width * (is_small ? SUBGROUPS : 1), NUM_ROWS=rows_each, NUM_COLS=n_tokens
groups = cdiv(cdiv(m, layers), rows_each), 1, layers
where = n_tokens <= 8

[tune]
SUBGROUPS = 4, 1

[let]
width = subgroup_size
rows_each = 2
is_small = k >= 1024 && (type == q6_k ? m < 4096 : m <= 8192)
layers = m > 65535 ? 64 : 1

[params]
ncols = k
stride_a = k
stride_b = k
stride_d = m
batch_stride_b = k
batch_stride_d = m
ne02 = 1
ne12 = 1
broadcast2 = 1
broadcast3 = 1
