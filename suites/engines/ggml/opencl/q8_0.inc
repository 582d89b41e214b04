; ggml keeps the parts of its blocks in buffers of their own, which a kernel fills when the weights are loaded.
[kernel]
include = common.inc
op = gemm
where = type == q8_0

[scratch]
quants = m * k
scales = m * k / 16

[pass convert]
prepares = true
source = $ROOT/ggml/src/ggml-opencl/kernels/cvt.cl
entry = kernel_convert_block_q8_0
groups = m * k / type_block
local = 1
args = w, quants, scales
