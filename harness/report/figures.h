/* The report's figures. Each plot is empty if there is nothing to draw. */
#pragma once

#include "report/collection.h"
#include "report/plot.h"

/* accuracy.c */
bool figure_has_errors(const collection *c, const char *op);
plot *figure_ulp_histogram(const collection *c, const char *op);
plot *figure_error_by_length(const collection *c, const char *op);
plot *figure_failure_map(const test_result *r);

/* speed.c */
plot *figure_roofline(const collected_device *device);
plot *figure_bandwidth(const collected_device *device);
