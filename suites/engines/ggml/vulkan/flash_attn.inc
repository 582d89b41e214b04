; Flash attention, with the host's choices. The heads of a group become the rows of a tile when there are few tokens.
; The keys are cut into parts until there are two workgroups for each of the CORES, and a last pass joins the parts.
; The host assumes 16 cores unless the driver tells, and on NVIDIA's cards it sets STAGING.
[kernel]
include = common.inc
op = attention
defines = FLOAT16, FLOAT_TYPE=float16_t, FLOAT_TYPEV2=f16vec2, FLOAT_TYPEV4=f16vec4, FLOAT_TYPE_MAX=float16_t(65504.0),
    DATA_A_IQ4_NL, Q_TYPE=float, DST=f32, D_TYPEV4=vec4
constants = 0=4 * subgroup_size, Br=tile_rows, Bc=tile_keys, HSK=head_dim, HSV=v_head_dim, Clamp=(!is_aligned),
    D_split=min(min(subgroup_size, 8), (both_dims & -both_dims) / 4), row_split=row_groups, SubGroupSize=subgroup_size,
    SHMEM_STAGING=(STAGING && both_dims < 256), Flags=2 * masked + 4 * is_capped, FaTypeK=ggml_type, FaTypeV=ggml_type,
    FaBlockBytesK=packed * k_type_bytes, FaBlockBytesV=packed * k_type_bytes
groups = tiles * parts, n_heads / folded
handles = kv_type, additive
waives = hidden_values ; the mask is added to the scores
where = head_dim % 8 == 0 && v_head_dim % 8 == 0 && (!causal || n_tokens == 1) && k_type == v_type && is_cache_type
    && (q_stride | k_stride * k_type_block | v_stride * v_type_block) % 4 == 0 && (!masked || mask_type == f16)

[tune]
CORES = 16, 132
STAGING = 0, 1

[let]
both_dims = head_dim | v_head_dim
is_capped = soft_cap > 0.0
even_heads = 1 << floor(log2(n_heads))
group = n_heads / n_kv_heads
folded = n_tokens <= 8 && group <= most_folded ? group : 1
n_rows = folded > 1 ? folded : n_tokens
tiles = folded > 1 ? n_tokens : cdiv(n_tokens, tile_rows)
wanted = folded > 1 && n_tokens > tile_rows ? 1 : 2 * CORES / (tiles * n_heads / folded)
part = wanted > 1 ? tile_keys * cdiv(max(n_kv / wanted, 1), tile_keys) : n_kv
parts = cdiv(n_kv, part)
is_cache_type = k_type_block <= 32 && k_type != bf16 && k_type != q8_f32
ggml_type = k_type == f32 ? 0 : k_type == f16 ? 1 : k_type == q4_0 ? 2 : k_type == q4_1 ? 3 : k_type == q5_0 ? 6 : 8
packed = k_type == f32 ? 4 : 1 ; the shader takes four f32 values for a block
is_aligned = n_kv % tile_keys == 0 && ((folded > 1 ? head_dim : q_stride) | (k_stride | v_stride) / packed) % 8 == 0

[scratch]
partial = 4 * parts * n_tokens * n_heads * (v_head_dim + 2)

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
nem1 = masked * n_tokens
nem2 = 1
nem3 = 1
nb01 = q_stride
nb02 = 4 * head_dim
nb11 = k_stride / packed
nb12 = head_dim / k_type_block * k_type_bytes
nb21 = v_stride / packed
nb22 = v_head_dim / k_type_block * k_type_bytes
scale = is_capped ? scale / soft_cap : scale
logit_softcap = soft_cap
max_bias = max_bias
m0 = pow(2, -max_bias / even_heads)
m1 = pow(2, -max_bias / 2 / even_heads)
mask_n_head_log2 = with_sinks << 24 | even_heads
gqa_ratio = folded
split_kv = part
k_num = parts

[pass whole]
when = parts == 1
bindings = q, k, v, mask, sinks, out, -, -

[pass parts]
when = parts > 1
bindings = q, k, v, mask, sinks, partial, -, -

[pass join]
when = parts > 1
source = $ROOT/ggml/src/ggml-vulkan/vulkan-shaders/flash_attn_split_k_reduce.comp
defines =
constants = 0=subgroup_size
bindings = partial, sinks, out
groups = n_heads, cdiv(v_head_dim, subgroup_size), n_tokens

[params join]
D = v_head_dim
sinks = with_sinks
