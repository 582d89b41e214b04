/* The ops that ggml can do. Each table ends with {0}. */
#pragma once

#include "graph.h"

extern const graph_def product_graphs[], row_graphs[], attention_graphs[], expert_graphs[], copy_graphs[],
    recurrent_graphs[];

/* For `handles`: where ggml takes any view, and where it takes only contiguous ones. */
#define VIEW(operand) ", " #operand "_offset, " #operand "_stride"
#define OFFSET(operand) ", " #operand "_offset"

/* The types of weights that both ggml and assay have. */
#define WEIGHTS "f32|f16|bf16|q4_0|q4_1|q5_0|q5_1|q8_0|q2_k|q3_k|q4_k|q5_k|q6_k|iq4_nl|iq4_xs|mxfp4"

/* From x to y, which are both f32 or both f16. */
#define UNARY .types = "x:f32|f16, y:f32|f16", .where = "y_type == x_type"
