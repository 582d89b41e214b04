; A tile that suits the shape, for weights in the layout `split`. A kernel gives `all_rows`, those of all its matrices,
; `factors`, and `main_type`, the format of most of them.
[kernel]
include = matrix.inc
priority = 21
brief_cases = 2
handles = q5_1, q2_k, q3_k, iq4_nl, iq4_xs, mxfp4, fp8_f32
where = k % 8 == 0 && main_type != f32
defines += PLAIN=plain, FACTORS=factors, ROWS=own_rows, TOKENS=own_tokens, DEPTH=own_depth, DOWN=down, ACROSS=across,
    SLICES=slices, SUBGROUPS=down * across * slices, BY_LANES=by_lanes

; A tile's digits are ROWS, TOKENS, DEPTH, DOWN, ACROSS and SLICES of matrix_tile.glsl. A 1 before them is BY_LANES of
; matrix_lanes.glsl. With 0 the shape decides.
[tune]
TILE = 0, 424141, 1424141, 424142, 1424142, 424181, 1424181, 428181, 442141, 1442141, 222124, 222118, 212118

[let]
plain = main_type == f16 || main_type == bf16
cheap_to_unpack = plain || main_type == q8_0 || main_type == q4_0 || main_type == q5_0

; The workgroups that a tile of 64 rows and 128 tokens would make. The limits suit a GPU of 132 multiprocessors.
batches = cdiv(n_tokens, 128)
workgroups = cdiv(all_rows, 64) * batches
for_few_tokens = n_tokens <= matrix_size ? 212118 : n_tokens <= 2 * matrix_size ? 222118 : 222124
; Twice the tokens halve the unpacking. That pays only where it is dear, and not in a gated product.
takes_two_batches = !cheap_to_unpack && batches % 2 == 0 && workgroups > 192 && factors == 1
for_many_tokens = workgroups <= 132 ? (cheap_to_unpack ? 1424142 : 424142) : takes_two_batches ? 428181 : 1424141
tile = TILE ? TILE : shared_bytes < 3072 * matrix_size || max_subgroups < 8 ? 424141 :
    n_tokens <= 4 * matrix_size ? for_few_tokens : for_many_tokens

by_lanes = tile >= 1000000 && 8 * subgroup_size == matrix_size * matrix_size
own_rows = tile / 100000 % 10
own_tokens = tile / 10000 % 10
own_depth = tile / 1000 % 10
down = tile / 100 % 10
across = tile / 10 % 10
slices = tile % 10
tile_rows = down * own_rows * matrix_size / factors
tile_tokens = across * own_tokens * matrix_size
step = slices * own_depth * matrix_size
