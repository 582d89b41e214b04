[kernel]
include = common.inc
source = $ROOT/ggml/src/ggml-webgpu/wgsl-shaders/row_norm.wgsl
bindings = x, y, params
groups = rows

[params]
offset_src = x_offset
offset_dst = y_offset
stride_src1 = x_stride
stride_dst1 = y_stride
ne0 = cols
ne1 = rows
ne2 = 1
ne3 = 1
eps = eps
