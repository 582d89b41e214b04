/* The results of `bench` and `tune` as tables. */
#pragma once

#include <jansson.h>

#include "base/text.h"
#include "report/sheet.h"

/* Four digits or so, never with an exponent. */
text_figure timings_figure(double value);

/* A row for each result that is of a kernel. */
sheet *timings_sheet(const json_t *results);

/* A row for each result that is of a whole model. */
sheet *timings_model_sheet(const json_t *results);

/* Where the time of one such result goes. */
sheet *timings_profile_sheet(const json_t *result);

/* "read 3110 GB/s, ...", from a device's `ceilings`. */
char *timings_ceilings(const json_t *ceilings);

/* A line of headings, then a line for each result. */
void timings_csv(GString *out, const json_t *document);
