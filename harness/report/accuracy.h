/* How far results are from the oracle's: for each op, a table of its kernels and two figures. */
#pragma once

#include "report/html.h"

page_section section_accuracy;
