/* The integrity gate: operands between guard zones of poison, and what a run has done to them. */
#pragma once

#include "check/trial.h"

/* One run's operands. An output that overwrites an input has no image of its own. Start with the first three set. */
typedef struct {
    const check_subject *subject;
    const op_data *data;
    int count; /* of operands */
    check_image before[OP_MAX_OPERANDS], after[OP_MAX_OPERANDS];
} check_stage;

/* One run's dense outputs. */
typedef struct {
    uint8_t *of[OP_MAX_OPERANDS];
} check_outputs;

bool check_stage_allocate(check_stage *s, GError **error);
void check_stage_clear(check_stage *s);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(check_stage, check_stage_clear)
void check_outputs_clear(check_outputs *out);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(check_outputs, check_outputs_clear)

/* Lays the inputs out afresh, with poison all around them. */
void check_stage_set(check_stage *s, uint32_t poison);

/* Sets the stage and runs the subject. A write to anything but the outputs' rows goes into the verdict. */
bool check_stage_run(check_stage *s, uint32_t poison, check_outputs *out, check_verdict *verdict, GError **error);

/* Finds the elements that two runs, under these two poisons, left unwritten or gave other bits. */
void check_stage_compare(const check_stage *s, const check_outputs *a, const check_outputs *b, const uint32_t poison[2],
                         check_verdict *verdict);
