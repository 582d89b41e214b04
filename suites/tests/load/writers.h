/* Small writers of each format, which share no table with the loaders. Paths are under test_scratch(). */
#pragma once

#include "models.h"

typedef enum { NAMES_GGUF, NAMES_GGUF_STACKED, NAMES_HF, NAMES_HF_STACKED } naming;

/* A file to be: keys, as a JSON object, and tensors. A real number is an f32 and an integer a u32 in GGUF. */
typedef struct draft draft;

/* With `model` NULL it is empty. */
draft *draft_of(const model_file *model, naming names);
void draft_free(draft *d);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(draft, draft_free)

/* Sets the keys of a JSON object, written with ' for ". In GGUF null leaves a key out. */
void draft_set(draft *d, const char *keys);
void draft_add(draft *d, const char *name, const model_tensor *tensor);
void draft_remove(draft *d, const char *name);

/* One file, or NAME-0000I-of-0000N.gguf. Returns the first. */
const char *write_gguf(const draft *d, const char *name, size_t parts);
const char *write_folder(const draft *d, const char *name, size_t shards);

/* Version 0 is the legacy layout. Version 2 rounds to int8 in groups of `group`. */
const char *write_checkpoint(const model_file *model, const char *name, int version, bool tied, size_t group);

/* JSON written with ' for ". */
const char *write_json(const char *name, const char *text);

/* Overwrites bytes of a file, `skip` bytes after the end of the first `marker`. */
void patch_file(const char *path, const char *marker, size_t skip, const void *bytes, size_t size);

/* A GGUF file with these keys and no tensors. */
const char *write_gguf_vocabulary(const char *keys, const char *more_keys);

/* The keys of a GGUF vocabulary, and a tokenizer.json of each kind. */
extern const char PIECES_KEYS[], BPE_KEYS[], PIECES_JSON[], BPE_JSON[];
