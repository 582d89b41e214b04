; Each of the k-quants has a shader of its own, in which 16 invocations share a block.
[kernel]
include = mul_mat_vec.inc
defines += SRC1=f32
bindings = w, x, y, -, -

[let]
width = max(subgroup_size, 16)
