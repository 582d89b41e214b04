; The tiled products, for more than eight tokens, with the host's small tile of 32 by 32. Where the card would be half
; idle, the host cuts a long k into parts, and a last pass adds them.
[kernel]
include = common.inc
op = gemm
defines = FLOAT16, FLOAT_TYPE=float16_t, FLOAT_TYPEV2=f16vec2, FLOAT_TYPEV4=f16vec4, FLOAT_TYPEV8=f16mat2x4, DST=f32
constants = 0=max(subgroup_size, 32), BM=32, BN=32, WM=32 * warp / max(subgroup_size, 32), WN=32, TM=2, WARP=warp
groups = cdiv(m, 32) * parts, cdiv(n_tokens, 32)
where = n_tokens > 8
waives = overread ; of rows past the last, which the host leaves to robust buffer access

[tune]
CORES = 16

[let]
warp = max(subgroup_size, 8)
tiles = cdiv(m, 32) * cdiv(n_tokens, 32)
wanted = n_tokens >= 32 && k >= 2048 && 2 * tiles <= CORES ? min(CORES / tiles, 8) : 1
part = wanted == 1 ? k : 256 * cdiv(cdiv(k, wanted), 256)
parts = cdiv(k, part)

[scratch]
partial = 4 * parts * m * n_tokens

[params]
M = m
N = n_tokens
K = k
stride_a = k
stride_b = k
stride_d = m
batch_stride_d = m * n_tokens
num_batches = 1
k_split = part
ne02 = 1
ne12 = 1
broadcast2 = 1
broadcast3 = 1

[pass whole]
when = parts == 1

[pass parts]
when = parts > 1

[pass add]
when = parts > 1
source = $ROOT/ggml/src/ggml-vulkan/vulkan-shaders/mul_mat_split_k_reduce.comp
defines =
constants =
bindings = partial, y
groups = cdiv(m * n_tokens, 1024)

[params add]
ne = m * n_tokens
k_num = parts
