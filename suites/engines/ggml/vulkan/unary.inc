; The params of the shaders with one source. Both offsets share a word.
[kernel]
bindings = x, y
where = x_offset < 65536 && y_offset < 65536

[let]
shifts = fastdiv_L(rows * cols) * 0x101 | fastdiv_L(cols) << 16

[params]
ne = rows * cols
ne00 = cols
ne01 = rows
ne02 = 1
ne03 = 1
nb00 = 1
nb01 = x_stride
nb02 = rows * x_stride
nb03 = rows * x_stride
ne10 = cols
ne11 = rows
ne12 = 1
ne13 = 1
nb10 = 1
nb11 = y_stride
nb12 = rows * y_stride
nb13 = rows * y_stride
misalign_offsets = x_offset << 16 | y_offset
ne0_012mp = fastdiv_mp(rows * cols)
ne0_01mp = fastdiv_mp(rows * cols)
ne0_0mp = fastdiv_mp(cols)
ne0_Ls = shifts
ne1_012mp = fastdiv_mp(rows * cols)
ne1_01mp = fastdiv_mp(rows * cols)
ne1_0mp = fastdiv_mp(cols)
ne1_Ls = shifts
