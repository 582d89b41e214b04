; ggml keeps the parts of its blocks in buffers of their own, which a kernel fills when the weights are loaded.
[kernel]
include = common.inc
op = gemm
where = type == q4_k

[scratch]
quants = m * k / 2
subscales = 12 * m * k / 256
scales = m * k / 128
minima = m * k / 128

[pass convert]
prepares = true
source = $ROOT/ggml/src/ggml-opencl/kernels/cvt.cl
entry = kernel_convert_block_q4_K
groups = m * k / type_block
local = 1
args = w, quants, subscales, scales, minima, u8(0x0F), u8(0xF0)
