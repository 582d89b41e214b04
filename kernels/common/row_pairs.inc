; What the kernels on products.glsl share. A manifest gives `pairs` in [let].
[kernel]
requires = subgroups
defines = LANES=subgroup_size, SHARED_BYTES=shared_bytes
groups = min(cdiv(pairs, 4), GROUPS)

[tune]
GROUPS = 264, 32, 64, 132, 396, 528
SUBGROUPS = 16, 8, 32
STEPS = 2, 1, 4, 8
