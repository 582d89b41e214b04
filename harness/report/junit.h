#pragma once

#include "report/document.h"

/* A known failure is written as skipped, so that a CI server and the exit status agree. */
bool junit_write(const json_t *document, document_results results, const char *path, GError **error);
