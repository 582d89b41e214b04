/* The results of `bench` and `tune` as tables. */
#pragma once

#include <jansson.h>

#include "base/text.h"
#include "report/text_table.h"

/* Four digits or so, never with an exponent. */
text_figure timings_figure(double value);

/* A row for each result that is of a kernel. */
text_table *timings_table(const json_t *results);

/* A row for each result that is of a whole model. */
text_table *timings_model_table(const json_t *results);

/* Where the time of one such result goes. */
text_table *timings_profile_table(const json_t *result);

/* "read 3110 GB/s, ...", from a device's `ceilings`. */
char *timings_ceilings(const json_t *ceilings);

/* A line of headings, then a line for each result. */
void timings_csv(GString *out, const json_t *document);
