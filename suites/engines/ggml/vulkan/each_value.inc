; A workgroup takes 512 values, and the grid grows in y and then in z.
[kernel]
include = common.inc
groups = 1, min(cdiv(rows * cols, 512), 512), cdiv(rows * cols, 512 * 512)
