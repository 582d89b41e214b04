; ggml keeps the parts of its blocks in buffers of their own, which a kernel fills when the weights are loaded.
[kernel]
include = common.inc
op = gemm
where = type == q6_k

[scratch]
low = m * k / 2
high = m * k / 4
subscales = m * k / 16
scales = m * k / 128

[pass convert]
prepares = true
source = $ROOT/ggml/src/ggml-opencl/kernels/cvt.cl
entry = kernel_convert_block_q6_K
groups = m * k / type_block
local = 1
args = w, low, high, subscales, scales, u8(0xFF), u64(m * k / 256)
