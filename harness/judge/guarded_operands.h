/* The integrity gate: operands between guard zones of poison, and what a run has done to them. */
#pragma once

#include "judge/guarded_scratch.h"

/* One run's operands. An output that overwrites an input has no buffer of its own. Start with the first three set. */
typedef struct {
    const test_subject *subject;
    const op_data *data;
    int count; /* of operands */
    guarded_buffer before[OP_MAX_OPERANDS], after[OP_MAX_OPERANDS];
    guarded_scratch scratch;
    bool reuses_scratch; /* a run starts with what the last one left there, and not with poison */
} guarded_operands;

/* One run's dense outputs. */
typedef struct {
    uint8_t *of[OP_MAX_OPERANDS];
} dense_outputs;

bool guarded_operands_allocate(guarded_operands *s, GError **error);
void guarded_operands_clear(guarded_operands *s);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(guarded_operands, guarded_operands_clear)
void dense_outputs_clear(dense_outputs *out);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(dense_outputs, dense_outputs_clear)

/* Tells one run's outputs from another's, without a copy of them. */
uint64_t dense_outputs_digest(const dense_outputs *out, const op_data *data);

/* Lays the inputs out afresh, with poison all around them. */
void guarded_operands_set(guarded_operands *s, uint32_t poison);

/* Lays the inputs out and runs the subject. A write to anything but the outputs' rows goes into the verdict. */
bool guarded_operands_run(guarded_operands *s, uint32_t poison, dense_outputs *out, test_verdict *verdict,
                          GError **error);

/* Finds the elements that two runs, under these two poisons, left unwritten or gave other bits. */
void guarded_operands_compare(const guarded_operands *s, const dense_outputs *a, const dense_outputs *b,
                              const uint32_t poison[2], test_verdict *verdict);
