/* Shapes with ranges in them: "m=1024..32768*2,k=4096|11008,n_tokens=1..9+4". */
#pragma once

#include "base/error.h"

enum { SWEEP_MAX_SHAPES = 4096 };

/* Every combination as the text of a plain shape, the last variable turning fastest. A range includes its start, and
 * its end if a step lands there; the default step is +1. Names and plain values are left for op_shape_read(). */
GStrv sweep_expand(const char *text, GError **error);
