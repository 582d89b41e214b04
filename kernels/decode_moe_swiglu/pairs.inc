[kernel]
include = ../common/dense.inc
op = decode_moe_swiglu
source = pairs.comp
layout = gate:split, up:split
where = n_experts <= 32 * subgroup_size
bindings = x, norm, scores, gate, up, y, ids, weight, choice_bias, gate_bias, up_bias, overlap
params = m, n_experts, n_used, n_groups, n_groups_used, sigmoid, renormalize, biased, clamped, eps, sum_eps, scale, limit,
    alpha
defines += GATE_TYPE=gate_type, UP_TYPE=up_type, NORMED=1, STEERED=steered, GROUPED=n_groups > 1,
    HELD=cdiv(n_experts, subgroup_size)
groups = min(cdiv(m, 4), max((GROUPS ? GROUPS : usual_groups) / n_used, 1)), n_used

[let]
pairs = m * n_used
matrix_type = gate_type
weight_block = gate_type_block
weight_bytes = gate_type_bytes
; With so few pairs, three quarters of a device take two each, which is faster than uneven shares for all of it.
few_pairs = whole_numbers && pairs <= 2 * 396 * 8
usual_groups = few_pairs ? 396 : whole_numbers ? 264 : 132
usual_subgroups = few_pairs ? 8 : 16
; MXFP4 takes about as long to unpack as to load, so the two must overlap.
ahead = gate_type == mxfp4
small_pieces = weight_block == 32 && weight_bytes <= 20
usual_steps = ahead ? 1 : !whole_numbers ? (k <= 2048 && pairs <= 2112 ? 8 : 4) : small_pieces ? 2 : 1
