/* Turns a kernel, a shape and buffers into a device's commands. */
#pragma once

#include "kernel/kernel.h"

/* Compiles on demand and keeps the pipelines, by kernel hash and by the macros that a shape gives. */
typedef struct launcher launcher;

launcher *launcher_new(dev_device *device);
launcher *launcher_open(const dev_info *info, GError **error); /* on a device of its own, which closes with it */
void launcher_free(launcher *l);                               /* after the lists that hold its commands */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(launcher, launcher_free)

dev_device *launcher_device(const launcher *l);

/* For a device that can run no probe (habits.h). */
void launcher_assume_habits(launcher *l, uint32_t habits);

/* The habits that a kernel is told of. The device is probed when the first kernel asks. */
uint32_t launcher_habits(launcher *l, const kernel *k);

/* Frees a kernel's pipelines. */
void launcher_forget(launcher *l, const kernel *k);

/* Which passes to run. A kernel that prepares its weights has no plain launch: its caller must keep what was prepared,
 * and have its views filled. */
typedef enum { LAUNCH_PLAIN, LAUNCH_PREPARING, LAUNCH_PREPARED, LAUNCH_ALL } launch_stage;

typedef struct {
    const kernel *kernel;
    const op_shape *shape;
    /* By operand: the range to bind, aligned for the device, with the data at the shape's offset in it, in the
     * contract's layout. An absent operand that the kernel binds needs some span all the same. If the op has a
     * `split` and a span is past the binding limit, the launch runs in slices. Where the kernel works exactly in place
     * and the two spans differ, the input is first copied to the output. A `zeroed` output's rows are cleared. */
    dev_span operands[OP_MAX_OPERANDS];
    dev_span scratch;              /* at least launch_scratch_bytes() */
    const dev_span *scratch_apart; /* in its place: a span for each buffer, of at least launch_scratch_sizes() */
    dev_span watch;                /* the buffer of launcher_hits_loop_limit(), which an ordinary launch lacks */
    launch_stage stage;
} launch;

bool launch_scratch_bytes(const kernel *k, const dev_info *device, const op_shape *shape, uint64_t *bytes,
                          GError **error);

/* The same for each scratch buffer, in the manifest's order. */
bool launch_scratch_sizes(const kernel *k, const dev_info *device, const op_shape *shape, uint64_t *bytes,
                          GError **error);

/* Fills the views in a host's image of launch.scratch. `operands` has the start of each operand's binding. */
bool launch_fill_views(const kernel *k, const dev_info *device, const op_shape *shape, uint8_t *const *operands,
                       uint8_t *scratch, GError **error);

/* Appends to an array of dev_command. A source that does not compile, or that disagrees with its manifest, is
 * ERROR_INPUT with file and line; what the device cannot do is ERROR_UNSUPPORTED. */
bool launcher_plan(launcher *l, const launch *what, GArray *commands, GError **error);

/* The slot at which a planned dispatch has the counters of overlap.h, or -1. As planned, it waits for nothing. */
int launcher_overlap_slot(const launcher *l, const dev_command *command);

/* Only compiles the pass of that number, as a launch of the shape in one slice would. The launcher keeps the pipeline.
 */
const dev_pipeline *launcher_compile(launcher *l, const kernel *k, unsigned number, const op_shape *shape,
                                     GError **error);

/* What a pipeline in a kernel's commands was built from. */
struct program_request launcher_request(const launcher *l, const kernel *k, const dev_pipeline *pipeline);

/* On a device with `loop_iterations`: runs a copy of the kernel that notices when the driver cuts its loops short,
 * and sets *hit. The operands' outputs are overwritten. */
bool launcher_hits_loop_limit(launcher *l, const launch *what, bool *hit, GError **error);
