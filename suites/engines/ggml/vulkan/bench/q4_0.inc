; One vector and one format, so that the shader can be timed beside assay's own kernels for that op.
[kernel]
op = gemv_q4_0

[let]
n_tokens = 1
type = q4_0
type_block = 32
