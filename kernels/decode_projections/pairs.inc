[kernel]
include = ../common/dense.inc
op = decode_projections
source = pairs.comp
layout = wq:split, wk:split, wv:split
bindings = x, norm, wq, wk, wv, query, key, value, bq, bk, bv, overlap
params = eps, biased
defines += NORMED=1, Q_TYPE=wq_type, K_TYPE=wk_type, V_TYPE=wv_type, Q_ROWS=q_rows, KV_ROWS=kv_rows

[let]
pairs = cdiv(q_rows, 2) + 2 * cdiv(kv_rows, 2)
matrix_type = wq_type
weight_block = wq_type_block
weight_bytes = wq_type_bytes
