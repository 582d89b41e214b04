/* The results of several documents, sorted by the device that they ran on. */
#pragma once

#include "report/document.h"

/* Two documents' devices are one if their API, name and driver agree, whatever their IDs. */
typedef struct {
    const json_t *info;
    char *label;             /* short, and unlike the others */
    json_t *checked, *timed; /* arrays of results */
    json_t *ceilings;        /* the best that any document measured; empty if none did */
} collected_device;

typedef struct {
    GPtrArray *documents; /* of json_t */
    GPtrArray *devices;   /* of collected_device */
    GPtrArray *ops;       /* the names of those that were checked, as they first came */
} collection;

/* `paths` is NULL-ended. A file that is not from `check` or `bench` is ERROR_INPUT. */
collection *collection_read(char **paths, GError **error);
void collection_free(collection *c);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(collection, collection_free)

/* The results whose field `key` is `value`, as a new array. */
json_t *collection_filter(const json_t *results, const char *key, const char *value);
