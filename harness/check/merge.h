/* Joins the shards of a check into one result. */
#pragma once

#include "check/conclusion.h"

/* `paths` is NULL-ended. A shard that is missing, repeated or from another run is ERROR_INPUT. */
bool check_merge(char **paths, const conclusion_options *options, const reporter *out, result_counts *counts,
                 GError **error);
