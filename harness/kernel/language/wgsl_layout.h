/* Where WGSL puts the scalars of a type. */
#pragma once

#include "device/interface.h"
#include "kernel/outline.h"

/* An array of dev_member. NULL if the type has no fixed size, is larger than params may be, or cannot be made out. */
GArray *wgsl_members(const outline *source, const GArray *type);
