/* How near kernels come to each device's ceilings, in figures and tables. */
#pragma once

#include "report/html.h"

page_section section_speed;
