/* A run in which nothing failed must also have shown something. A gap is a reason why it has not. */
#pragma once

#include "check/selection.h"
#include "plan/plan.h"

/* Lists in the document what the options name. */
void gaps_list_named(result_document *d, const device_set *devices, const kernel_selection *selection,
                     const test_plan *plan);

/* Sets the document's `gaps`: what is named and has no judged case, and each kernel of whose cases most ran and
 * proved nothing. A part of a run is not held to this. */
void gaps_find(result_document *d, result_stream results);
