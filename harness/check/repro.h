/* A failing case as a folder that replays alone: `assay check --replay FOLDER`. */
#pragma once

#include "judge/trial.h"

typedef struct {
    const kernel *kernel;
    const dev_info *device;
    const op_data *data;
    const op_case *origin; /* NULL for values that no recipe made, such as a model's */
    uint8_t *const *got;   /* the dense outputs, by operand; NULL after a crash */
    const test_verdict *verdict;
} check_repro;

/* Writes the kernel, the operands, the expected values and bounds as .npy, the device's versions and the command. */
bool check_repro_write(const check_repro *repro, const char *folder, GError **error);

/* Reads a folder's operands. *origin gets a recipe of -1 if there was none, and *manifest the kernel's path. */
op_data *check_repro_read(const char *folder, op_case *origin, char **manifest, GError **error);

/* The command that runs a case again. A NULL kernel is the oracle. */
char *check_replay_command(const kernel *k, const dev_info *device, const char *case_id);
