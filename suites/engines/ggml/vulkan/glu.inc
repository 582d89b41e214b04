; The gated units, with the gate and the up projection in tensors of their own.
[kernel]
include = each_value.inc
defines += SRC0=gate_type, DST=y_type
bindings = gate, up, y
where = gate_offset < 65536 && up_offset < 256 && y_offset < 256 && gate_type == y_type && up_type == y_type

[params]
N = rows * cols
mode = 2
ne00 = cols
ne20 = cols
ne21 = rows
ne22 = 1
nb00 = 1
nb01 = gate_stride
nb02 = rows * gate_stride
nb03 = rows * gate_stride
nb10 = 1
nb11 = up_stride
nb12 = rows * up_stride
nb13 = rows * up_stride
nb20 = 1
nb21 = y_stride
nb22 = rows * y_stride
nb23 = rows * y_stride
misalign_offsets = gate_offset << 16 | up_offset << 8 | y_offset
ne2_012mp = fastdiv_mp(rows * cols)
ne2_012L = fastdiv_L(rows * cols)
ne2_01mp = fastdiv_mp(rows * cols)
ne2_01L = fastdiv_L(rows * cols)
ne2_0mp = fastdiv_mp(cols)
ne2_0L = fastdiv_L(cols)
