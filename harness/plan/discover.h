/* Finds devices without loading a driver into this process. */
#pragma once

#include "device/device.h"

typedef struct {
    dev_info devices[DEV_MAX_DEVICES];
    size_t count;
    char missing[400]; /* why there is none */
} api_survey;

/* Fills surveys[api] for each API in the bit set `apis`. A driver that crashes or hangs leaves its API empty. */
bool discover_devices(unsigned apis, api_survey surveys[DEV_API_COUNT], GError **error);
