; Flash attention, with the host's choices. The heads of a group become the rows of a tile when there are few tokens.
; The keys are cut into parts until there are two workgroups for each of the CORES, and a last pass joins the parts.
; The host assumes 16 cores unless the driver tells, and on NVIDIA's cards it sets STAGING.
[kernel]
include = common.inc
op = attention
defines = FLOAT16, FLOAT_TYPE=float16_t, FLOAT_TYPEV2=f16vec2, FLOAT_TYPEV4=f16vec4, FLOAT_TYPE_MAX=float16_t(65504.0),
    DATA_A_IQ4_NL, Q_TYPE=float, DST=f32, D_TYPEV4=vec4
constants = 0=4 * subgroup_size, Br=tile_rows, Bc=tile_keys, HSK=head_dim, HSV=head_dim, Clamp=(!is_aligned),
    D_split=min(min(subgroup_size, 8), (head_dim & -head_dim) / 4), row_split=row_groups, SubGroupSize=subgroup_size,
    SHMEM_STAGING=(STAGING && head_dim < 256), FaTypeK=(kv_type == f16), FaTypeV=(kv_type == f16),
    FaBlockBytesK=kv_bytes, FaBlockBytesV=kv_bytes
groups = tiles * parts, n_heads / folded
where = head_dim % 8 == 0 && (q_stride | k_stride | v_stride) % 4 == 0 && !causal

[tune]
CORES = 16, 132
STAGING = 0, 1

[let]
group = n_heads / n_kv_heads
folded = n_tokens <= 8 && group <= most_folded ? group : 1
n_rows = folded > 1 ? folded : n_tokens
tiles = folded > 1 ? n_tokens : cdiv(n_tokens, tile_rows)
wanted = folded > 1 && n_tokens > tile_rows ? 1 : 2 * CORES / (tiles * n_heads / folded)
part = wanted > 1 ? tile_keys * cdiv(max(n_kv / wanted, 1), tile_keys) : n_kv
parts = cdiv(n_kv, part)
kv_values = kv_type == f32 ? 4 : 1
kv_bytes = kv_type == f32 ? 16 : 2
is_aligned = n_kv % tile_keys == 0 && ((folded > 1 ? head_dim : q_stride) | (k_stride | v_stride) / kv_values) % 8 == 0

[scratch]
partial = 4 * parts * n_tokens * n_heads * (head_dim + 2)

[params]
N = n_rows
KV = n_kv
ne1 = n_heads
ne2 = n_tokens
ne3 = 1
neq2 = n_heads
neq3 = 1
nek2 = n_kv_heads
nek3 = 1
nev2 = n_kv_heads
nev3 = 1
nb01 = q_stride
nb02 = 4 * head_dim
nb11 = k_stride / kv_values
nb12 = head_dim / kv_values * kv_bytes
nb21 = v_stride / kv_values
nb22 = head_dim / kv_values * kv_bytes
scale = scale
gqa_ratio = folded
split_kv = part
k_num = parts

[pass whole]
when = parts == 1
bindings = q, k, v, -, -, out, -, -

[pass parts]
when = parts > 1
bindings = q, k, v, -, -, partial, -, -

[pass join]
when = parts > 1
source = $ROOT/ggml/src/ggml-vulkan/vulkan-shaders/flash_attn_split_k_reduce.comp
defines =
constants = 0=subgroup_size
bindings = partial, -, out
groups = n_heads, cdiv(head_dim, subgroup_size), n_tokens

[params join]
D = head_dim
