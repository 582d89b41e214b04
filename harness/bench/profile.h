/* Where the time of one pass through a model goes. */
#pragma once

#include "model/session.h"
#include "result/result.h"

/* Sets a result's profile. Unless `trace` is NULL, appends the nodes to it as the events of a track with the result's
 * name, in the JSON that Perfetto opens. */
bool profile_pass(model_session *session, const model_request *pass, test_result *r, json_t *trace, GError **error);
