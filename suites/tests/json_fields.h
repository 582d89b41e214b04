/* Reads the JSON that assay writes as any other program would: by key. */
#pragma once

#include <math.h>

#include "result/document.h"

/* "" if it is absent. */
static inline const char *json_text(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

/* NaN if it is absent. */
static inline double json_number(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    if (json_is_number(value))
        return json_number_value(value);
    return json_is_string(value) ? g_ascii_strtod(json_string_value(value), NULL) : NAN;
}

/* DEVICE/KERNEL/CASE. */
static inline char *json_test_name(const json_t *result)
{
    return g_strjoin("/", json_text(result, "device"), json_text(result, "kernel"), json_text(result, "case"), NULL);
}
