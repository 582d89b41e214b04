; The shaders that join two sources value by value. The three offsets share a word.
[kernel]
include = each_value.inc
defines += SRC0=a_type, SRC1=b_type, DST=y_type, ADD_RMS=0
constants = norepeat=(!broadcast)
bindings = a, b, y
where = a_offset < 65536 && b_offset < 256 && y_offset < 256
    && (a_type == bf16 ? b_type != f16 && y_type == bf16 : b_type != bf16 && y_type != bf16)

[params]
ne = rows * cols
ne00 = cols
ne01 = rows
ne02 = 1
ne03 = 1
nb00 = 1
nb01 = a_stride
nb02 = rows * a_stride
nb03 = rows * a_stride
ne10 = cols
ne11 = broadcast ? 1 : rows
ne12 = 1
ne13 = 1
nb10 = 1
nb11 = b_stride
nb20 = 1
nb21 = y_stride
nb22 = rows * y_stride
nb23 = rows * y_stride
misalign_offsets = a_offset << 16 | b_offset << 8 | y_offset
