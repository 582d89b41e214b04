/* A comparison for a terminal or a pull request. */
#pragma once

#include "report/comparison.h"

char *comparison_describe(const comparison *c, bool markdown);
