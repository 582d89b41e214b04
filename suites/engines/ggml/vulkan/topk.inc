; Each workgroup keeps its k best, and the host repeats that until one holds them all. Two rounds are spelt out here.
; ggml promises no order, and no choice among equals.
[kernel]
include = common.inc
op = top_k
defines = SRC0=f32
where = any_order && k < 1024 && left <= 1024
waives = ties

[let]
first_size = 1 << min(max(8, floor(log2(k)) + 2), 10)
left = cols <= 1024 ? cols : cols / first_size * k + min(k, cols % first_size)
last_levels = i32(max(ceil(log2(left)), max(floor(log2(k)) + 1, log2(subgroup_size))))

[scratch]
best = 8 * rows * left

[params]
orig_ncols = cols
ncols_input = left
ncols_output = k
k = k
nrows = rows
first_pass = cols <= 1024
last_pass = 1

[pass whole]
when = cols <= 1024
bindings = x, index
groups = 1, min(rows, 65535)

[pass first]
when = cols > 1024
bindings = x, best
groups = cdiv(cols, first_size), min(rows, 65535)

[params first]
ncols_input = cols
ncols_output = left
first_pass = 1
last_pass = 0

[pass last]
when = cols > 1024
bindings = best, index
groups = 1, min(rows, 65535)
