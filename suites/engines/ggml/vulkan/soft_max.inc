; The host takes dense logits. The third binding is for attention sinks. As on ggml's CPU, the mask is added, so it
; cannot hide a NaN, and a row that is wholly masked gives NaN.
[kernel]
include = each_row.inc
op = softmax
defines += SRC0=f32, SRC1=(masked ? mask_type : f32), DST=f32
bindings = x, mask, -, y
waives = empty_rows, hidden_values
where = mask_type != bf16
handles = additive

[let]
even_heads = 1 << floor(log2(heads))

[params]
KX = cols
KY = masked ? rows / heads : 0
ne00 = cols
ne01 = rows / heads
ne02 = heads
ne12 = masked
ne13 = masked
nb11 = cols
scale = scale
max_bias = max_bias
m0 = pow(2, -max_bias / even_heads)
m1 = pow(2, -max_bias / 2 / even_heads)
n_head_log2 = even_heads
nrows_x = rows
