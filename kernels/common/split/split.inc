; Makes a portable kernel take split weights, since it then finds the weights.glsl of this folder. Only a
; device with subgroups has kernels that ask for the layout.
[portable glsl]
include_dirs = .
requires = subgroups
where = type_block > 1 && type_bytes % 16 != 0
handles = q5_1, q2_k, q3_k, iq4_nl, iq4_xs, mxfp4, fp8_f32
defines = TYPE=type
brief_cases = 2
