; The variants of a matrix-vector product, as the host chooses them. It takes the vector form whenever k allows it, so
; that form's rows must be aligned.
[kernel]
include = common.inc
defines += OUTPUTS_PER_WG=4, SRC1_INNER_TYPE=f32
where = type != q8_f32 && (type != f32 && type != f16 || k % 4 != 0 || (w_offset | w_stride | x_offset | x_stride) % 4 == 0)

[pass f32]
when = type == f32 && k % 4 != 0
defines += MUL_ACC_FLOAT, TYPE_F32, SRC0_INNER_TYPE=f32, SCALAR

[pass f32_vector]
when = type == f32 && k % 4 == 0
defines += MUL_ACC_FLOAT, TYPE_F32, SRC0_INNER_TYPE=f32, VEC

[pass f16]
when = type == f16 && k % 4 != 0
defines += MUL_ACC_FLOAT, TYPE_F16, SRC0_INNER_TYPE=f16, SCALAR

[pass f16_vector]
when = type == f16 && k % 4 == 0
defines += MUL_ACC_FLOAT, TYPE_F16, SRC0_INNER_TYPE=f16, VEC

[pass bf16]
when = type == bf16
defines += MUL_ACC_FLOAT, TYPE_BF16, SRC0_INNER_TYPE=u32, SCALAR

[pass q4_0]
when = type == q4_0
defines += MUL_ACC_Q4_0, BYTE_HELPERS, U32_DEQUANT_HELPERS, SRC0_INNER_TYPE=u32, SCALAR

[pass q4_1]
when = type == q4_1
defines += MUL_ACC_Q4_1, BYTE_HELPERS, U32_DEQUANT_HELPERS, SRC0_INNER_TYPE=u32, SCALAR

[pass q5_0]
when = type == q5_0
defines += MUL_ACC_Q5_0, BYTE_HELPERS, U32_DEQUANT_HELPERS, SRC0_INNER_TYPE=u32, SCALAR

[pass q8_0]
when = type == q8_0
defines += MUL_ACC_Q8_0, BYTE_HELPERS, U32_DEQUANT_HELPERS, SRC0_INNER_TYPE=u32, SCALAR

[pass q4_k]
when = type == q4_k
defines += MUL_ACC_Q4_K, BYTE_HELPERS, U32_DEQUANT_HELPERS, SRC0_INNER_TYPE=u32, SCALAR

[pass q5_k]
when = type == q5_k
defines += MUL_ACC_Q5_K, BYTE_HELPERS, U32_DEQUANT_HELPERS, SRC0_INNER_TYPE=u32, SCALAR

[pass q6_k]
when = type == q6_k
defines += MUL_ACC_Q6_K, BYTE_HELPERS, U32_DEQUANT_HELPERS, SRC0_INNER_TYPE=u32, SCALAR
