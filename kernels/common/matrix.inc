; What the kernels on matrix_tile.glsl share. Each gives `tile_tokens`; `step`, the columns in a step; and
; own_rows, down, across and slices, which are its ROWS, DOWN, ACROSS and SLICES.
[kernel]
requires = subgroups, f16, cooperative_matrix
suits = gpu
defines = SIDE=matrix_size, LANES=subgroup_size

[let]
token_tiles = cdiv(n_tokens, tile_tokens)
slots = token_tiles * tile_tokens
padded_k = cdiv(k, 2 * step) * 2 * step
by_lanes = 0
; A span has a multiple of four matrices along k.
narrowers = max_subgroups < 4 ? 1 : 4
; The workgroup's memory holds two steps of weights, and in the end the sums.
threads = down * across * slices * subgroup_size
staged = min(across, cdiv(32, down * slices * own_rows))
tile_vectors = max(2 * down * own_rows * (step / 8 + 1), slices * staged * (down * own_rows * matrix_size / 4 + 2))
tile_bytes = 16 * matrix_size * tile_vectors

[scratch]
halves = 2 * slots * padded_k

[pass narrow]
source = matrix_narrow.comp
bindings = x, halves
defines = SIDE=matrix_size, LANES=subgroup_size, OWN_SUBGROUPS=narrowers, BY_LANES=by_lanes
params = k / 8, n_tokens, slots
groups = padded_k / matrix_size / narrowers, slots / matrix_size
