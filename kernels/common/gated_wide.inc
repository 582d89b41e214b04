; What the kernels of gated_wide.glsl share.
[kernel]
name = wide
about = a thread takes four values, in 16-byte loads and stores
suits = gpu
priority = 10
where = cols % 4 == 0
bindings = gate, up, y
params = rows * cols / 4
groups = min(cdiv(rows * cols, 1024), 65535), cdiv(cdiv(rows * cols, 1024), 65535)
