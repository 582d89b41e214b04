[kernel]
include = common.inc
op = embed
defines += WEIGHTS=type, TEMP_TYPE=float, B_TYPE=int, DST=f32
bindings = table, tokens, y
where = table_offset < 65536 && tokens_offset < 256 && y_offset < 256

[params]
ne00 = dim
nb01 = table_stride
ne10 = n_tokens
ne11 = 1
ne12 = 1
nb10 = 1
nb21 = y_stride
misalign_offsets = table_offset << 16 | tokens_offset << 8 | y_offset
