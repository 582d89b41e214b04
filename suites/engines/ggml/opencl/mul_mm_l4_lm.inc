; What the tiled products on quantised weights share.
[kernel]
op = gemm
prelude = stored_halves.h
local = 128
groups = cdiv(m, 64), cdiv(n_tokens, 64)
