[kernel]
include = ../common/dense.inc
op = decode_qkv
source = pairs.comp
requires += storage_16bit
layout = wq:split, wk:split, wv:split
handles += base, scaled, stretch, ramp_low, ramp_high, magnitude
bindings = x, norm, wq, wk, wv, table, q, keys, values, bq, bk, bv, params, overlap
params = eps, pos
defines += NORMED=1, Q_TYPE=wq_type, K_TYPE=wk_type, V_TYPE=wv_type, Q_ROWS=n_heads * head_dim,
    KV_ROWS=n_kv_heads * head_dim, KV_TYPE=kv_type, HEAD_DIM=head_dim, HALF_SPLIT=half_split, BIASED=biased

[let]
pairs = (n_heads + 2 * n_kv_heads) * head_dim / 2
matrix_type = wq_type
weight_block = wq_type_block
weight_bytes = wq_type_bytes
