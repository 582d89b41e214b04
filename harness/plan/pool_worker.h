/* The worker's end of a pool, and the protocol between the two.
 *
 * A task is one line of JSON on a socket. Its reply is another: {"answer": ...}, or {"error": CODE, "message": ...}. A
 * spawned worker finds the socket's number in $ASSAY_WORKER_SOCKET, and first sends {"protocol": 1}. */
#pragma once

#include <sys/types.h>

#include "base/codec.h"

#ifdef __SANITIZE_ADDRESS__
#define SANITIZED true
#else
#define SANITIZED false
#endif

enum { POOL_PROTOCOL = 1 };

/* What a worker does. */
typedef struct {
    json_t *(*work)(void *context, const json_t *task, GError **error);
    void (*leave)(void *context); /* before it ends in good order; optional */
    void *context;
} pool_service;

void pool_send_line(int socket, const json_t *message);

G_NORETURN void pool_worker_run_forked(pool_service service, int socket, pid_t parent);

/* Starts a command, split into words as a shell would, with its end of the socket. Returns the process, or 0. */
pid_t pool_worker_spawn(const char *command, int socket, GError **error);

/* If a pool has spawned this program, serves it until it closes, and returns true. */
bool pool_worker_run_spawned(pool_service service);
