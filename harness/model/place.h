/* A node in a document, and in a message. */
#pragma once

#include "base/codec.h"
#include "model/types.h"

/* Its op, kernel, name and shape. */
json_t *place_json(const model_place *place);

/* The same with its layer, for a node that is to blame. */
json_t *place_located_json(const model_place *place);

/* Of such a node: "layer 0, node 'q' (op gemv, kernel portable) at m=64,k=64". */
char *place_text(const json_t *node);
