[kernel]
include = ../common/decode.inc
op = decode_moe_combine
source = pairs.comp
layout = w:split
bindings = x, w, ids, weight, y, bias
params = pairs, m, n_experts, accumulate, biased
defines += N_USED=n_used, TYPE=type, NORMED=0

[let]
pairs = cdiv(m, 2)
weight_block = type_block

; Rows are long and few, so each subgroup needs many loads in flight.
[tune]
GROUPS = 132, 32, 64, 264
STEPS = 4, 1, 2, 8
