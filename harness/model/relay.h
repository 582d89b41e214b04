/* The dispatches of one token as a relay, in which each waits on a counter for the one before, and not behind a
 * barrier. It can thus load its first weights while that one ends. */
#pragma once

#include "model/graph.h"

/* Gives the nodes from the first layer on their overlapping kernels, if all the layers' nodes have one. */
void relay_mark(graph *g);

typedef struct relay relay;

/* The counters for so many dispatches, which are its legs. */
relay *relay_new(dev_device *device, size_t legs, GError **error);
void relay_free(relay *r);

/* What a leg binds as `overlap`. */
dev_span relay_span(const relay *r, size_t leg);

/* The commands that go before the first leg, and after the last. */
dev_command relay_reset(const relay *r);
dev_command relay_report(const relay *r);

/* After a run: false in `held` if some workgroup gave up waiting, so that the outputs were not computed. */
bool relay_held(const relay *r, bool *held, GError **error);
