/* From a case to its inputs. */
#pragma once

#include "op/data.h"

/* The inputs of a case. */
op_data *op_data_generate(const op_case *c, GError **error);

/* The same, but that a `tiled` recipe does not repeat. */
op_data *op_data_draw(const op_case *c, GError **error);
