[kernel]
include = ../common/dense.inc
op = decode_swiglu
source = pairs.comp
layout = gate:split, up:split
bindings = x, norm, gate, up, y, overlap
params = pairs, eps, gelu
defines += NORMED=1, GATE_TYPE=gate_type, UP_TYPE=up_type

[let]
pairs = m
matrix_type = gate_type
weight_block = gate_type_block
weight_bytes = gate_type_bytes
