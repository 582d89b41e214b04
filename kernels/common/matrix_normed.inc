; matrix_tiles.inc for a kernel whose x goes through an RMS norm.
[kernel]
include = matrix_gains.inc, matrix_tiles.inc

[pass narrow]
bindings = x, halves, norm, gains
defines += NORMED
