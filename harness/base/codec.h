/* Turns a struct into JSON and back. One function lists the struct's fields, and serves both directions:
 *
 *     static void point_fields(codec *c, point *p)
 *     {
 *         codec_real(c, "x", &p->x);
 *         if (codec_has(c, "label", p->labelled))
 *             codec_text(c, "label", &p->label);
 *     }
 *
 * Reading starts from a zeroed struct and never fails: a field that is absent, or of another type, stays zero, except
 * that a real becomes NaN. */
#pragma once

#include <jansson.h>
#include <stdint.h>

#include "base/error.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

/* A place in an object, or in an array, where the key NULL means the next item. */
typedef struct {
    json_t *json;
    bool reading;
    size_t next;
} codec;

/* The caller of codec_writer() owns the new object, `json`. */
codec codec_writer(void);
codec codec_reader(const json_t *json);

/* Whether an optional field is there: in the JSON when reading, and as `present` says when writing. */
bool codec_has(const codec *c, const char *key, bool present);

/* The same, for a struct that keeps the answer. */
bool codec_optional(const codec *c, const char *key, bool *present);

codec codec_object(codec *c, const char *key);

/* When reading, *count becomes the array's size. */
codec codec_array(codec *c, const char *key, size_t *count);

/* NULL is left out. Bytes that are not UTF-8 are replaced. */
void codec_text(codec *c, const char *key, char **text);

/* An array of texts, which ends at the first item that is no text. NULL is left out. */
void codec_texts(codec *c, const char *key, GStrv *texts);

/* As codec_text(), but it keeps any bytes, as a path needs. */
void codec_path(codec *c, const char *key, char **path);

#define codec_chars(c, key, array) codec_sized_chars(c, key, array, sizeof(array))
void codec_sized_chars(codec *c, const char *key, char *text, size_t size);

/* Of an unsigned integer of 32 or 64 bits. */
#define codec_integer(c, key, integer) codec_sized_integer(c, key, integer, sizeof *(integer))
void codec_sized_integer(codec *c, const char *key, void *integer, size_t size);

void codec_bool(codec *c, const char *key, bool *value);

/* NaN and the infinities are the strings "nan", "inf" and "-inf". */
void codec_real(codec *c, const char *key, double *value);

/* A real that only summarises. It gets four digits, which keeps a large document readable. */
void codec_figure(codec *c, const char *key, double *value);

/* An enum as one of the NULL-ended `names`. Any other name reads as the last of them. */
void codec_enum(codec *c, const char *key, unsigned *value, const char *const *names);

/* A set of bits as an array of their names. */
void codec_flags(codec *c, const char *key, uint32_t *bits, const char *const *names);

/* For JSON that is only written: values in the forms above. */
json_t *json_of_text(const char *text);
json_t *json_of_real(double value);
json_t *json_of_flags(uint32_t bits, const char *const *names);
