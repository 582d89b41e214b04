/* JSON from files that are not trusted. */
#pragma once

#include <jansson.h>

#include "base/error.h"

/* An object. Fails before parsing if the tree would take more than 176 MiB, which a small text can ask for. */
json_t *json_file_parse(const char *text, size_t length, GError **error);

bool folder_has(const char *folder, const char *name);

/* The object in one of a folder's files, which may hold any number that Python writes. Its errors start with `name`. */
json_t *folder_read_json(const char *folder, const char *name, GError **error);

/* Appends a string or a key of such an object. The tree holds another character for each NUL, which this puts back. */
void json_file_append(GString *out, const char *text, size_t length);

/* The string under `key`, or `fallback`. `object` may be anything, or NULL. */
const char *json_file_text(const json_t *object, const char *key, const char *fallback);
