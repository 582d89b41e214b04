; The first pass of the integer products. Each 32 values of x get a scale and a sum, both f16, and four such blocks lie
; together.
[kernel]
rounds = x:q8
where += type_block > 1 && type != q8_f32

[scratch]
blocks = 144 * cdiv(n_tokens * k, 128)

[pass quantize]
source = $ROOT/ggml/src/ggml-vulkan/vulkan-shaders/quantize_q8_1.comp
defines = QBLOCK_X4
constants = 0=subgroup_size
bindings = x, blocks
groups = min(cdiv(n_tokens * k, 4 * subgroup_size), 65535)

[params quantize]
ne = n_tokens * k
num_blocks = cdiv(n_tokens * k, 4 * subgroup_size)
