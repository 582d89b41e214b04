/* The commands that a device would get for a case, on buffers in host memory, for a tool to run. */
#pragma once

#include "kernel/launch.h"
#include "kernel/request.h"
#include "op/case.h"

typedef struct host_launch host_launch;

host_launch *host_launch_new(launcher *l, const kernel *k, const op_case *c, GError **error);
void host_launch_free(host_launch *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(host_launch, host_launch_free)

typedef struct {
    const char *name; /* as the manifest binds it */
    uint8_t *bytes;   /* NULL if nothing is bound. Two bindings of one buffer have the same */
    uint64_t size;
    uint64_t slack; /* of those bytes, how many lie past an operand */
    bool is_written;
    bool is_overlap; /* its atomics order dispatches, and nothing within one */
} host_binding;

typedef struct {
    size_t number; /* of its command */
    program_request request;
    dev_program program; /* its code tells source lines, if the language can */
    const dev_command *command;
    host_binding bindings[DEV_MAX_BINDINGS];
    char **overread; /* for an account of the first read past an operand */
} host_dispatch;

typedef bool host_dispatcher(void *context, const host_dispatch *dispatch, GError **error);

/* Gives the buffers the case's inputs, and goes through the commands. It may be called again. */
bool host_launch_run(host_launch *run, host_dispatcher *dispatcher, void *context, GError **error);

/* The rows of the outputs, end to end. */
GBytes *host_launch_outputs(const host_launch *run);

/* What a dispatch has put into its `overread`, or NULL. */
const char *host_launch_overread(const host_launch *run);
