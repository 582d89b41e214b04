/* A subject's scratch buffers between guard zones, for the integrity gate. */
#pragma once

#include "judge/subject.h"

/* Start from {0}. A subject without scratch has a `needs.count` of 0. */
typedef struct {
    scratch_needs needs;
    guarded_buffer buffers[MOST_SCRATCH_BUFFERS];
    uint8_t *as_prepared[MOST_SCRATCH_BUFFERS]; /* the contents of those that hold prepared weights */
    uint32_t guard;                             /* the word that fills the guard zones */
} guarded_scratch;

bool guarded_scratch_allocate(guarded_scratch *s, const test_subject *subject, const op_shape *shape, GError **error);
void guarded_scratch_clear(guarded_scratch *s);

/* Fills the guard zones, and poisons the buffers unless they are to `keep` what they hold. */
void guarded_scratch_set(guarded_scratch *s, uint32_t poison, bool keep);

/* Notes what the prepared buffers hold, so that a change counts as damage. */
void guarded_scratch_seal(guarded_scratch *s);

void guarded_scratch_find_damage(const guarded_scratch *s, test_verdict *verdict);
