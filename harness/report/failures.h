/* A card for each kernel that failed on a device. */
#pragma once

#include "report/html.h"

page_section section_failures;
