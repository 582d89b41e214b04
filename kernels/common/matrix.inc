; What the kernels on matrix_tile.glsl share. Each gives `tile_tokens`, and `step`, the columns in a step.
[kernel]
requires = subgroups, f16, cooperative_matrix
suits = gpu
defines = SIDE=matrix_size, LANES=subgroup_size

[let]
token_tiles = cdiv(n_tokens, tile_tokens)
slots = token_tiles * tile_tokens
padded_k = cdiv(k, 2 * step) * 2 * step
normalises = 0

[scratch]
halves = 2 * slots * padded_k

[pass narrow]
source = matrix_narrow.comp
bindings = x, halves
defines = SIDE=matrix_size, LANES=subgroup_size, NORMED=normalises
params = k / 8, padded_k / 8, n_tokens, slots, 0.0
groups = normalises ? 1 : cdiv(padded_k / 8, 8 * subgroup_size), min(n_tokens, 32768)
