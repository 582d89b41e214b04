/* A graph as one list of a device's commands, recorded once and run at any position. The list ends with the copy
 * that takes the result out. */
#pragma once

#include "kernel/launch.h"
#include "model/relay.h"

typedef struct {
    const kernel *kernel;
    size_t first, count; /* its commands, in `planned` */
    size_t scratch_slot; /* which no other node of its wave has */
    size_t follower;     /* if it moves: another node with its shape and kernel, and so its params; or 0 */
} recorded_node;

typedef struct {
    launcher *launcher;
    dev_device *device;
    const GPtrArray *spares; /* of dev_buffer, by operand: for absent ones that a kernel binds */
    const graph *graph;
    size_t pos;
    bool outdated;      /* the list could not be brought to `pos`, and must be recorded anew */
    GArray *scratch;    /* of dev_span, by slot */
    dev_buffer *outbox; /* host memory */
    recorded_node *nodes;
    GArray *leaders; /* of size_t: the first node of each distinct shape that depends on the position */
    GArray *planned; /* of dev_command: each node's commands in turn, the copy out */
    GArray *places;  /* where each of those stands in the list */
    GArray *fresh;   /* of dev_command: a leader's, at a new position */
    relay *relay;    /* if some of the listed dispatches overlap */
    bool tried;      /* by recording_try_relay() */
    dev_list *list;
} recording;

/* The graph's tensors must have their memory. */
recording *recording_new(launcher *l, const GPtrArray *spares, const graph *g, size_t pos, GError **error);
void recording_free(recording *r);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(recording, recording_free)

/* Brings the commands to the request's position, and writes its inputs. */
bool recording_load(recording *r, const model_request *request, const float *const *angles, GError **error);

/* Runs the list. While the device decodes a token, the host brings the commands to the next position. If its
 * relay breaks, the token is run again with barriers, which the whole plan then keeps. */
bool recording_run(recording *r, GError **error);

/* For a relay's first token: runs the list, and then its commands with barriers. Unless both give the same logits, the
 * whole plan keeps the barriers. */
bool recording_try_relay(recording *r, GError **error);

static inline dev_command *recording_command(const recording *r, size_t index)
{
    return &g_array_index(r->planned, dev_command, index);
}
