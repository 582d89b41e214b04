/* What a back end says of its kernels, as an INI file. docs/ggml.md has the format. */
#pragma once

#include "graph.h"

/* A graph, at the shapes for which one declaration holds. */
typedef struct {
    const graph_def *def;
    char *name; /* "mul_mat", or with a suffix: "mul_mat.q8" */
    op_contract contract;
} graph_kernel;

/* The built-in file for a device's back end, or NULL if there is none. */
const char *declarations_built_in(const dev_info *device);

/* An array of graph_kernel, op by op, in which each shape of each graph has one kernel. `path` is for errors. */
GPtrArray *declarations_read(const char *text, const char *path, const dev_info *device, GError **error);
