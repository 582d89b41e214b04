; A workgroup takes a row, and the grid grows in y and then in z.
[kernel]
include = common.inc
groups = min(rows, 512), min(cdiv(rows, 512), 512), cdiv(rows, 512 * 512)
