; The first pass of a kernel whose x goes through an RMS norm.
[scratch]
gains = 4 * n_tokens

[pass gains]
source = matrix_gains.comp
bindings = x, gains
defines = LANES=subgroup_size, OWN_SUBGROUPS=min(8, max_subgroups)
params = k / 4, n_tokens, eps
groups = min(n_tokens, 32768), cdiv(n_tokens, 32768)
