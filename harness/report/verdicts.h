/* A check's results as text for people. */
#pragma once

#include "report/document.h"

/* A failure in several lines: the gate, the pattern, the worst element, the smallest case, and how to replay. */
char *verdicts_describe(const json_t *result);

/* A table for each device, the reasons for skips, the failures, and a closing line of counts. */
char *verdicts_summarize(const json_t *document, document_results results, document_summary *summary);
