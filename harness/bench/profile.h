/* Where the time of one pass through a model goes. */
#pragma once

#include <jansson.h>

#include "model/session.h"

/* Sets a result's `profile`: each kind of node with its count, time, bytes and flops, the dearest first. Unless
 * `trace` is NULL, appends the nodes to it as the events of a track called `name`, in the JSON that Perfetto opens. */
bool profile_pass(model_session *session, const model_request *pass, const char *name, json_t *result, json_t *trace,
                  GError **error);
