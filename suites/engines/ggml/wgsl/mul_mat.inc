; The params that all the dense products take.
[params]
offset_src0 = w_offset
offset_src1 = x_offset
offset_dst = y_offset
m = m
n = n_tokens
k = k
stride_01 = w_stride
stride_11 = x_stride
bs02 = 1
bs03 = 1
broadcast2 = 1
broadcast3 = 1
