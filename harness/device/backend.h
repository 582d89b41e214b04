/* What an API implements. device.c and list.c validate every argument first, and own the common part of each object.
 * `native` is the back end's part: zeroed memory of the size that its table gives. A `_free` function is also called
 * after the making of its object has failed half way. */
#pragma once

#include "device/device.h"
#include "device/spirv.h"

typedef struct dev_backend dev_backend;

struct dev_device {
    const dev_backend *backend;
    dev_info info;
    uint64_t allocated;
    void *native;
};

struct dev_buffer {
    dev_device *device;
    uint64_t bytes;
    uint64_t capacity; /* what to allocate: `bytes`, rounded up, and never 0 */
    dev_memory memory;
    void *native;
};

struct dev_pipeline {
    dev_device *device;
    char *name;
    dev_interface interface;
    dev_slot slots[DEV_MAX_BINDINGS];
    size_t n_slots;
    dev_params params; /* their names last only until the pipeline is made */
    int params_slot;   /* -1 if the params lie in no buffer */
    void *native;
};

/* The params of a list's commands that keep theirs in a buffer: a block for each. */
typedef struct {
    dev_buffer *buffer;
    dev_buffer *staging; /* with `stages_params`: host memory, which each run first copies to `buffer` */
    uint8_t *host_copy;
    uint64_t dirty_from, dirty_to;
} dev_params_buffer;

struct dev_list {
    dev_device *device;
    dev_command *commands; /* a params slot has its span, like any other slot */
    size_t count;
    bool time_each;
    bool stale;   /* must be recorded before it runs */
    bool rebound; /* since it was last recorded, more has changed than inline params and counts of workgroups */
    double *times;
    dev_params_buffer params;
    void *native;
};

struct dev_backend {
    size_t device_size, buffer_size, pipeline_size, list_size;
    uint64_t transfer_bytes; /* the most that one call of `write` or `read` gets */
    bool stages_params;

    /* Appends a dev_info for each device, in a stable order. `api`, `index`, `id` and `loop_iterations` are filled in
     * afterwards, and so is a `memory_bytes` of 0, with the host's. */
    bool (*enumerate)(GArray *infos, GError **error);
    bool (*open)(dev_device *device, GError **error);
    void (*close)(dev_device *device);

    bool (*buffer_new)(dev_buffer *buffer, GError **error);
    void (*buffer_free)(dev_buffer *buffer);
    bool (*write)(dev_span to, const void *from, GError **error); /* spans are not empty */
    bool (*read)(dev_span from, void *to, GError **error);

    /* Compiles source text, and fills in the pipeline's interface. NULL if the API tells nothing of a source. */
    bool (*pipeline_compile)(dev_pipeline *pipeline, const dev_program *program, GError **error);

    /* `module` is NULL unless the code is SPIR-V; the back end may change it. A back end that wants inline params in a
     * buffer gives them a slot in the pipeline. */
    bool (*pipeline_finish)(dev_pipeline *pipeline, const dev_program *program, spirv_module *module, GError **error);
    void (*pipeline_free)(dev_pipeline *pipeline);

    /* Called again whenever a command has changed. */
    bool (*list_record)(dev_list *list, GError **error);
    void (*list_free)(dev_list *list);

    /* With `seconds`, and `time_each`, it also fills in `times`. */
    bool (*list_run)(dev_list *list, double *seconds, GError **error);
};

extern const dev_backend dev_vulkan, dev_opencl, dev_gles, dev_webgpu;

/* Before a driver is loaded. */
void dev_quieten_drivers(void);

/* Whether $ASSAY_VALIDATE asks for the API's own validation. */
bool dev_validating(void);

/* Fails with ERROR_INPUT unless the span lies in a buffer, on whole words. */
bool dev_check_span(dev_span span, GError **error);

static inline bool dev_same_span(dev_span a, dev_span b)
{
    return a.buffer == b.buffer && a.offset == b.offset && a.bytes == b.bytes;
}

/* Whether a command has nothing to do: no bytes, or no workgroups. Back ends leave it out. */
bool dev_is_empty(const dev_command *command);

/* The params that go with each dispatch, and lie in no buffer. */
static inline const dev_params *dev_inline_params(const dev_pipeline *pipeline)
{
    static const dev_params none;
    return pipeline->params_slot < 0 ? &pipeline->params : &none;
}

/* The timestamps of a list: its start, and then its end or, with `time_each`, the end of each command. */
static inline size_t dev_timestamp_count(const dev_list *list)
{
    return 1 + (list->time_each ? MAX(list->count, 1) : 1);
}

/* Turns those timestamps, from a counter of `bits` bits, into `times`. Returns the last. */
double dev_store_times(dev_list *list, const uint64_t *ticks, unsigned bits, double seconds_per_tick);
