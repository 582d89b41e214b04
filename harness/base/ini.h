/* Reads INI as people and editors write it, and keeps line numbers. */
#pragma once

#include "base/error.h"

typedef struct {
    char *key, *value;   /* without comments, outer spaces and outer quotes; continued lines are joined */
    int line, last_line; /* the last is 0 once the value is no longer the one that was written */
    bool appends;        /* it was written `key += value` */
} ini_entry;

typedef struct {
    char *name; /* in lower case */
    int line;
    GArray *entries; /* of ini_entry */
} ini_section;

static inline ini_section *ini_section_at(const GArray *sections, size_t index)
{
    return &g_array_index(sections, ini_section, index);
}

static inline ini_entry *ini_entry_at(const ini_section *section, size_t index)
{
    return &g_array_index(section->entries, ini_entry, index);
}

/* An array of ini_section. Errors start with `path` and the line. */
GArray *ini_parse(const char *text, const char *path, GError **error);

/* The same, where `key += value` is allowed too. */
GArray *ini_parse_with_appends(const char *text, const char *path, GError **error);

/* An empty array of ini_section. */
GArray *ini_sections_new(void);

/* Whether it is [params] or [params NAME], whose keys are a shader's members. */
bool ini_is_params(const ini_section *section);

/* The entry of that key, or NULL. Only a member's letter case counts. */
const ini_entry *ini_find(const ini_section *section, const char *key);

/* The items of a value, cut at commas outside parentheses, each without its quotes. */
GStrv ini_list(const char *value);
