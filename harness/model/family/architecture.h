/* An architecture: how to read its model, and its forward pass. A family's file here defines those that are alike,
 * from the parts in ../block, and has a line in meson.build. */
#pragma once

#include "model/graph.h"
#include "model/load/source.h"

/* A synthetic model: "synth:NAME". */
typedef struct {
    const char *name;
    const char *settings;  /* under GGUF's keys, as settings_add_defaults() takes them */
    ref_type type;         /* of the matrices, unless the name gives one */
    ref_type experts_type; /* 0: the same */
} model_preset;

typedef struct model_architecture {
    const char *name;       /* model_type in config.json */
    const char *outer_name; /* that of a model which holds this one beside a vision tower, or NULL */
    const char *gguf_name;  /* general.architecture, or NULL if its files go by another's */
    const char *defaults;   /* of settings that files may leave out, as settings_add_defaults() takes them */
    bool gguf_interleaves;  /* GGUF reorders the rows of Q and K, so that RoPE's pairs are neighbours */
    bool partial_rope;      /* config.json may say that RoPE turns only a part of each head */

    void (*read)(model_source *s);
    void (*forward)(graph *g);

    const model_preset *presets; /* ends with a NULL name */
} model_architecture;

/* All of them, and NULL. */
const model_architecture *const *architecture_all(void);

/* Gives the source's model the architecture that its format calls `name`, which must outlive the source. */
bool architecture_choose(model_source *s, const char *name, GError **error);

/* Then reads the model, once the source has its settings and tensors. */
bool architecture_read(model_source *s, GError **error);

/* It stands in for an unknown one where only shapes are wanted, and multiplies by each matrix of the files. */
extern const model_architecture architecture_unknown;
