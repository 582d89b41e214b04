[kernel]
include = ../common/dense.inc
op = decode_gemv
source = pairs.comp
layout = w:split
bindings = x, norm, w, y, bias, overlap
params = pairs, eps, m, accumulate, biased
defines += NORMED=normed, TYPE=type

[let]
pairs = cdiv(m, 2)
matrix_type = type
weight_block = type_block
weight_bytes = type_bytes
