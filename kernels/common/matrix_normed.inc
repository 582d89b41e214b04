; The first pass of a kernel whose x goes through an RMS norm.
[let]
normalises = 1

[pass narrow]
bindings = x, halves, norm
params = k / 8, padded_k / 8, n_tokens, slots, eps
