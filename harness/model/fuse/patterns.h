/* Small groups of nodes that several rules look for. */
#pragma once

#include "model/fuse/rewrite.h"

/* A node's operand or variable by its op's name for it, which must exist. */
graph_view node_view(const graph_node *node, const char *operand);
int64_t node_size(const graph_node *node, const char *variable);
double node_real(const graph_node *node, const char *variable);

/* What an activation is made of: `x`, through an RMS norm if there is a `weight`. */
typedef struct {
    graph_view x, weight;
    double eps;
} normed_input;

normed_input pattern_input(const rewrite *r, graph_view view);

/* The view itself, with no norm, and the plain form of `eps`. */
normed_input pattern_bare_input(graph_view view);

/* A product by a dense matrix, for one token or several, and its bias if it has one. */
typedef struct {
    const char *name; /* NULL: there is none */
    graph_view w, x, bias;
    const char *type; /* of w */
} product;

/* The product that a node is, with no bias. Where the matrix's rows are padded, `x` has its padding too. */
product pattern_product_at(const graph_node *node);

/* The product that gives all of a view. */
product pattern_product_of(const rewrite *r, graph_view view);

/* The same, if just one node reads the view. */
product pattern_product(const rewrite *r, graph_view view);

/* The products for Q, K and V, of one normed input. All have a bias, or none has. */
typedef struct {
    product q, k, v;
    normed_input input;
    graph_view query, key, value; /* what they give */
} projections;

bool pattern_projections(const rewrite *r, graph_view query, graph_view key, graph_view value, projections *p);

/* The same for those that a node takes, if it is a rope_store. */
bool pattern_stored_projections(const rewrite *r, const graph_node *node, projections *p);

/* What leads to a gated activation, which gives `y`: two products of one normed input, with no biases. */
typedef struct {
    product gate, up;
    normed_input input;
    graph_view y;
    bool gelu; /* else SiLU */
} gated_products;

bool pattern_gated(const rewrite *r, const graph_node *node, gated_products *p);

/* A residual sum: `y` is `residual` plus `branch`, which have one size. */
typedef struct {
    graph_view residual, branch, y;
} residual_sum;

bool pattern_residual(const graph_node *node, residual_sum *sum);

/* What leads to an attention node: RoPE on whole heads of `query` and `key`, perhaps after a norm of each head, and the
 * stores of the turned keys and of `value`. */
typedef struct {
    graph_view query, key, value, q_norm, k_norm, table, factors, q, keys, values;
    double eps;          /* of the norms */
    char variables[320]; /* the heads, the cache's type and RoPE's settings, as "n_heads=2,..." */
} turned_heads;

bool pattern_heads(const rewrite *r, const graph_node *node, turned_heads *heads);
