/* A model's settings, each under two names: its key in config.json, where '.' goes into an object, and its key in GGUF,
 * after the architecture's name. NULL: that format has no such setting. '|' parts alternatives. A setting that is null
 * counts as absent. A bad one is the source's error, and gives a harmless value. */
#pragma once

#include "model/load/source.h"

enum {
    SETTINGS_MAX_LAYERS = 1024,
    SETTINGS_MAX_HEADS = 1024,
    SETTINGS_MAX_HEAD_DIM = 1024,
    SETTINGS_MAX_EXPERTS = 1024,
    SETTINGS_MAX_WIDTH = 1 << 16,
    SETTINGS_MAX_HIDDEN = 1 << 19,
    SETTINGS_MAX_CONTEXT = 1 << 24,
};

bool settings_has(model_source *s, const char *folder, const char *gguf);

/* From 1 to `most`. With a fallback of 0 it must be there. */
size_t settings_size(model_source *s, const char *folder, const char *gguf, size_t fallback, size_t most);

/* From 0 to `most`. */
size_t settings_count(model_source *s, const char *folder, const char *gguf, size_t fallback, size_t most);

/* Not negative, and finite as an f32. With a fallback of NAN it must be there. */
double settings_number(model_source *s, const char *folder, const char *gguf, double fallback);

bool settings_flag(model_source *s, const char *folder, const char *gguf, bool fallback);
const char *settings_text(model_source *s, const char *folder, const char *gguf, const char *fallback);

/* The value as it stands, or NULL. */
const json_t *settings_value(model_source *s, const char *folder, const char *gguf);

/* Refuses a text in config.json that is none of the '|'-parted `supported`. */
void settings_require(model_source *s, const char *folder, const char *supported);

/* Whether the current layer is of the kind that config.json's layer_types calls `kind`, where `others` are the other
 * kinds that it may name. In GGUF, the list `gguf` has a true value for each such layer. `fallback` serves if there is
 * no list. */
bool settings_layer_is(model_source *s, const char *kind, const char *others, const char *gguf, bool fallback);

/* Gives the settings that are absent the values in `text`, which is "key=value key=value", each value in JSON. */
void settings_add_defaults(model_source *s, const char *text);

/* Refuses the settings that change a result in some family, and that this one has not read. */
void settings_check_unread(model_source *s);
