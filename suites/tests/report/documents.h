/* Made-up documents for the tests of `compare` and `report`. */
#pragma once

#include "json_fields.h"
#include "support.h"

/* A name that would be markup, a formula or a command in each language that results are written in. */
#define HOSTILE "=<script>a</script>|`touch hit`\"';!touch hit\n*x*&@m\x1b[0m"

/* With one device, "vulkan:0". */
json_t *made_document(const char *command, const char *device_name, const char *kind);

/* These add a result and return it. `spread` is half of the interval's width, as a share. */
json_t *made_timing(json_t *document, const char *shape, const char *name, double seconds, double spread,
                    double yardstick);
json_t *made_verdict(json_t *document, int seed, const char *name, const char *status, double ulp);

/* Writes it into the scratch folder, and frees it. */
void made_save(json_t *document, const char *name);
