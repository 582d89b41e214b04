/* Checks the fields of a JSON object, so that none is ignored unseen. */
#pragma once

#include "model/load/json_file.h"

/* `fields` lists all that may be there, as "name:kinds name:kinds". The kinds are the letters a (array), b (boolean),
 * i (integer), o (object), r (real) and s (string). Any field may be null or absent. `what` names the object. */
bool json_fields_hold(const json_t *object, const char *what, const char *fields, GError **error);

bool json_field_flag(const json_t *object, const char *key, bool fallback);
bool json_field_is(const json_t *object, const char *key, const char *text);

/* The value, or NULL if it is absent or null. */
json_t *json_field(const json_t *object, const char *key);

/* Fails, with the field's name and value. */
bool json_field_refuse(const json_t *object, const char *what, const char *key, GError **error);
