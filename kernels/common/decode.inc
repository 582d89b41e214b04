; What the dense products of one token share. A manifest gives `pairs` and `weight_block`, the values in a block of its
; first matrix, in [let].
[kernel]
include = row_pairs.inc
handles = q5_1, q2_k, q3_k, iq4_nl, iq4_xs, mxfp4, fp8_f32
defines += K=k

[let]
whole_numbers = weight_block > 1 && weight_block != 128
