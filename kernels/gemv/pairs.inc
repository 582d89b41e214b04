[kernel]
include = ../common/dense.inc
op = gemv
source = pairs.comp
suits = gpu
brief_cases = 2
layout = w:split
where = k % 32 == 0
bindings = w, x, y
params = pairs, m
defines += TYPE=type, NORMED=0

[let]
pairs = cdiv(m, 2)
matrix_type = type
weight_block = type_block
weight_bytes = type_bytes
