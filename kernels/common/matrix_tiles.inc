; A tile that suits the shape, for weights in the layout `split`. A kernel gives `all_rows`, those of all its matrices,
; `factors`, and `plain`, which is 1 for f16 and bf16.
[kernel]
include = matrix.inc
priority = 21
brief_cases = 2
handles = q5_1, q2_k, q3_k, iq4_nl, iq4_xs, mxfp4, fp8_f32
where = k % 8 == 0
defines += PLAIN=plain, FACTORS=factors, ROWS=own_rows, TOKENS=own_tokens, DEPTH=own_depth, DOWN=down, ACROSS=across,
    SLICES=slices, SUBGROUPS=down * across * slices

; A tile's digits are ROWS, TOKENS, DEPTH, DOWN, ACROSS and SLICES of matrix_tile.glsl. With 0 the shape decides.
[tune]
TILE = 0, 442222, 424141, 424142, 424181, 824181, 442221, 222124, 222118, 212118

[let]
tile = TILE ? TILE : shared_bytes < 3072 * matrix_size ? 424141 : n_tokens <= matrix_size ? 212118 :
    n_tokens <= 2 * matrix_size ? 222118 : n_tokens <= 4 * matrix_size ? 222124 :
    all_rows * cdiv(n_tokens, 128) <= 8448 ? 424142 : plain ? 424141 : 442222
own_rows = tile / 100000
own_tokens = tile / 10000 % 10
own_depth = tile / 1000 % 10
down = tile / 100 % 10
across = tile / 10 % 10
slices = tile % 10
tile_rows = down * own_rows * matrix_size / factors
tile_tokens = across * own_tokens * matrix_size
step = slices * own_depth * matrix_size
