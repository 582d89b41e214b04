/* Decodes weights into panels, with the values and magnitudes of ref_format.decode. */
#pragma once

#include "reference/fast/panel.h"
#include "reference/format.h"

/* Fills `value` and `size` from `count` columns of each row, from `col` on, which is a multiple of PANEL_COLS. */
typedef void ref_unpacker(const uint8_t *const rows[PANEL_ROWS], size_t col, size_t count, ref_panel *p);

/* NULL for a type that only the scalar references read. */
ref_unpacker *ref_unpacker_for(ref_type type);
