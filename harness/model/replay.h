/* A graph as one list of a device's commands, recorded once and replayed at any position. The list starts with the
 * copies that bring the tokens and angles in, and ends with the one that takes the result out. */
#pragma once

#include "model/resident.h"

typedef struct {
    const kernel *kernel;
    size_t first, count; /* its commands, in `planned` */
    size_t lane;         /* its scratch buffer, which no other node of its wave has */
    size_t follower;     /* if it moves: another node with its shape and kernel, and so its params; or 0 */
} replay_node;

/* Where a command stands in the list, among those of its wave. */
typedef struct {
    size_t index;
    bool independent;
} replay_place;

typedef struct {
    resident *resident;
    const graph *graph;
    size_t pos;
    GPtrArray *slots;           /* of dev_buffer: the activations */
    GArray *lanes;              /* of dev_span: scratch */
    dev_buffer *inbox, *outbox; /* host memory */
    replay_node *nodes;
    GArray *leaders; /* of size_t: the first node of each distinct shape that depends on the position */
    GArray *planned; /* of dev_command: the copies in, each node's commands in turn, the copy out */
    GArray *places;  /* of replay_place, for each of those */
    GArray *fresh;   /* of dev_command: a leader's, at a new position */
    size_t n_inputs; /* the copies in */
    dev_list *list;
} replay;

replay *replay_new(resident *r, const graph *g, size_t pos, GError **error);
void replay_free(replay *p);

/* Brings the commands to the job's position, and puts its inputs where they fetch them. */
bool replay_load(replay *p, const executor_job *job, GError **error);

/* A tensor from `offset` to its end. */
dev_span replay_span(const replay *p, const graph_tensor *tensor, uint64_t offset);

static inline dev_command *replay_command(const replay *p, size_t index)
{
    return &g_array_index(p->planned, dev_command, index);
}
