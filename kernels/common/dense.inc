; decode.inc with settings that follow the shape and the type wherever a tunable is 0. They were measured on an H100 and
; an H200, which have 132 multiprocessors. A manifest also gives matrix_type and weight_bytes in [let].
[kernel]
include = decode.inc
defines += CHOSEN_SUBGROUPS=min(SUBGROUPS ? SUBGROUPS : min(usual_subgroups, 1024 / subgroup_size), max_subgroups),
    CHOSEN_STEPS=min(STEPS ? STEPS : usual_steps, max((shared_bytes - 1024) / (step_blocks * block_bytes), 1)),
    AHEAD=ahead, UNROLLED=unrolled
shared = 1024 + min(x_length / 32, step_blocks) * block_bytes
groups = min(cdiv(pairs, 4), GROUPS ? GROUPS : usual_groups)

[tune]
GROUPS = 0, 32, 64, 132, 264, 396, 528
SUBGROUPS = 0, 8, 16, 32
STEPS = 0, 1, 2, 4, 8

; With 32 subgroups on a multiprocessor, a lane has 64 registers. With 16 it has 128, and so can hold more steps.
[let]
ahead = 1
; Unrolled, a long row makes so much code that fetching it takes longer than the loop would. With overlap, any row does.
unrolled = ahead && !early && whole_numbers && subgroup_size >= 16 && x_length <= (light ? 12288 : 4096)
int8 = whole_numbers
few_rows = pairs <= 16 * 132
light = int8 && matrix_type == q4_0
; Weights of a byte or more take little work for their size. Large blocks times floats need more than 64 registers.
half_full = (weight_bytes > weight_block && weight_block != 128) || (weight_block == 256 && !int8)
halves = weight_bytes == 2
; With overlap, what a lane holds is loaded during its wait, so few subgroups hold much. An output matrix takes so long
; that its steady rate matters more.
early = overlap && pairs < 16000
; More subgroups hold a step each where levels come from a table, and where a middling product has large blocks.
tabled = matrix_type == iq4_nl || matrix_type == mxfp4
middling = pairs >= 2048 && pairs <= 2 * 24 * 132 && k >= 4096 && k <= 8192
single_steps = tabled || (middling && int8 && weight_block == 256)
usual_groups = early ? (light ? 128 : 132) : (light && k <= 8192) || (halves && !few_rows) ? 264 : 132
usual_subgroups = early ? (single_steps ? 24 : 16) :
    light ? (k <= 8192 ? 16 : 32) : few_rows || half_full ? 16 : 32
usual_steps = early ? (single_steps ? 1 : light || halves ? 4 : 2) :
    halves && few_rows ? 4 : light || few_rows || half_full || !whole_numbers ? 2 : 1
; Workgroup memory must hold the blocks of x that one step takes: see staged_x.glsl.
x_length = k
step_blocks = max(whole_numbers ? subgroup_size : subgroup_size / 4, 8)
block_bytes = int8 ? 40 : 128
