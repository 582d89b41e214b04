[kernel]
include = ../common/decode.inc
op = decode_moe_swiglu
source = pairs.comp
layout = gate:split, up:split
where = n_experts <= 32 * subgroup_size
bindings = x, norm, scores, gate, up, y, ids, weight, choice_bias, gate_bias, up_bias
params = m, n_experts, n_used, n_groups, n_groups_used, sigmoid, renormalize, biased, clamped, eps, sum_eps, scale, limit,
    alpha
defines += GATE_TYPE=gate_type, UP_TYPE=up_type, NORMED=1, STEERED=steered, GROUPED=n_groups > 1,
    HELD=cdiv(n_experts, subgroup_size)
groups = min(cdiv(m, 4), max(GROUPS / n_used, 1)), n_used

[let]
weight_block = gate_type_block
