; decode.inc with settings that follow the shape and the type wherever a tunable is 0. They were measured on an H100.
[kernel]
include = decode.inc
defines += CHOSEN_SUBGROUPS=SUBGROUPS ? SUBGROUPS : usual_subgroups, CHOSEN_STEPS=STEPS ? STEPS : usual_steps
groups = min(cdiv(pairs, 4), GROUPS ? GROUPS : usual_groups)

[tune]
GROUPS = 0, 32, 64, 132, 264, 396, 528
SUBGROUPS = 0, 8, 16, 32
STEPS = 0, 1, 2, 4, 8

[let]
; A small piece is one vector and a scale, so two steps of them fit the registers of a full device.
small_pieces = weight_block == 32 && weight_bytes <= 20
; A long x is costly to bring in, and its matrix has too few rows for a full device.
long_rows = k > 8192 && pairs <= 2112
usual_groups = small_pieces || (whole_numbers && !long_rows) ? 264 : 132
usual_subgroups = 16
usual_steps = !whole_numbers ? (k <= 2048 && pairs <= 2112 ? 8 : 4) : small_pieces || long_rows ? 2 : 1
