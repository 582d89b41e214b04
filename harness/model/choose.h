/* Which kernel runs a node. */
#pragma once

#include "model/planning.h"

/* The kernel for a node at a shape, or ERROR_UNSUPPORTED. Needs a device. */
const kernel *choose_kernel(model_plan *plan, const graph_node *node, const op_shape *shape, GError **error);

/* The same kernel with the setting overlap=1 if it can have that here, and else as it is. A user's stays as it is. */
const kernel *choose_overlapping(model_plan *plan, const kernel *k);

/* The layout in which a kernel, which may be NULL, needs an operand of the node. */
op_layout choose_layout(const kernel *k, const graph_node *node, int operand);

/* Leaves the node's weights only the layouts in which it can take them. */
void choose_narrow_layouts(model_plan *plan, const graph_node *node);

bool choose_is_replacement(const model_plan *plan, const kernel *k);
bool choose_replaces_op(const model_plan *plan, const op_def *op);

/* The narrowest rounding that a kernel declares. */
ref_rounding choose_narrowest(const kernel *k);
