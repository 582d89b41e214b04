/* A result as JSON, for a worker's socket and for files. */
#pragma once

#include "result/result.h"

json_t *result_to_json(const test_result *r);
test_result *result_from_json(const json_t *json);

/* Each is a field that is left out where it is absent. An interval is NAME, NAME_low and NAME_high. */
void interval_field(codec *c, const char *name, interval *i);
void ceilings_field(codec *c, ceilings *best);

/* An array of results. Reading fills an empty one. */
void results_field(codec *c, const char *key, GPtrArray *results);
