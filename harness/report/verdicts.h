/* A check's results as text for people. */
#pragma once

#include "result/document.h"

/* A failure in several lines: the gate, the pattern, the worst element, the smallest case, and how to replay. */
char *verdicts_describe(const test_result *r);

/* A table for each device, the reasons for skips, the failures, and a closing line of counts. */
char *verdicts_summarize(const result_document *d, result_stream results, result_counts *counts);
