[kernel]
include = ../common/dense.inc
op = decode_moe_combine
source = pairs.comp
layout = w:split
bindings = x, w, ids, weight, y, bias, overlap
params = pairs, m, n_experts, accumulate, biased
defines += N_USED=n_used, TYPE=type, NORMED=0

[let]
x_length = n_used * k
pairs = cdiv(m, 2)
matrix_type = type
weight_block = type_block
weight_bytes = type_bytes
; Rows are long and few, so each subgroup needs many loads in flight.
; MXFP4 takes about as long to unpack as to load, so both must go on at once. With overlap, Q4_0 gains by that too.
ahead = type == mxfp4 || (overlap && type == q4_0)
usual_groups = 132
usual_subgroups = 16
usual_steps = type == mxfp4 ? 2 : type == q4_0 && !ahead ? 8 : 4
