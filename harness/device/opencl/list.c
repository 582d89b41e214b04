/* OpenCL 1.2 records nothing: a list keeps its sub-buffers, and enqueues its commands for each run. */
#include "device/opencl/ocl.h"

typedef struct {
    cl_mem views[DEV_MAX_BINDINGS];  /* by slot */
    cl_mem copies[DEV_MAX_BINDINGS]; /* see ocl_image_new() */
} ocl_binding;

/* Equal spans share one object, which `known` keeps, since writing through two that overlap is undefined. */
static cl_mem view_of(dev_list *list, GHashTable *known, dev_span span, GError **error)
{
    if (span.bytes == span.buffer->capacity)
        return span.buffer->native;
    uint64_t place[] = {(uintptr_t)span.buffer, span.offset, span.bytes};
    g_autoptr(GBytes) key = g_bytes_new(place, sizeof place);
    cl_mem view = g_hash_table_lookup(known, key);
    if (view)
        return view;
    cl_buffer_region region = {span.offset, span.bytes};
    cl_int status;
    view = cl.CreateSubBuffer(span.buffer->native, CL_MEM_READ_WRITE, CL_BUFFER_CREATE_TYPE_REGION, &region, &status);
    if (!ocl_check(status, "clCreateSubBuffer", error))
        return NULL;
    g_hash_table_insert(known, g_steal_pointer(&key), view);
    return DEV_OWN(&list->bindings_owner, view, cl.ReleaseMemObject);
}

bool ocl_list_bind(dev_list *list, GError **error)
{
    g_autoptr(GHashTable) known =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    ocl_binding *bindings = DEV_NEW(&list->bindings_owner, ocl_binding, list->count);
    list->bindings = bindings;
    for (size_t i = 0; i < list->count; i++)
        for (size_t slot = 0; list->commands[i].pipeline && slot < DEV_MAX_BINDINGS; slot++) {
            dev_span span = list->commands[i].spans[slot];
            if (!span.buffer)
                continue;
            dev_pixel pixel = list->commands[i].pipeline->program.images[slot];
            cl_mem view = view_of(list, known, span, error);
            if (view && pixel.channels)
                view = ocl_image_new(list, view, span.bytes, pixel, &bindings[i].copies[slot], error);
            if (!view)
                return false;
            bindings[i].views[slot] = view;
        }
    return true;
}

static bool set_arguments(cl_kernel kernel, const dev_command *command, const ocl_binding *binding, GError **error)
{
    size_t n_slots = command->pipeline->program.n_slots;
    const dev_params *params = dev_inline_params(command->pipeline);
    for (size_t i = 0; i < n_slots + params->count; i++) {
        dev_argument_source source = dev_argument_at(params, n_slots, i);
        size_t size = source.param ? source.param->size : sizeof(cl_mem);
        const void *value =
            source.param ? command->params + source.param->offset : (void *)&binding->views[source.slot];
        if (source.param && source.param->type == DEV_PARAM_LOCAL_BYTES) {
            size = MAX(*(const uint32_t *)value, 1);
            value = NULL;
        }
        if (!OCL_TRY(error, SetKernelArg, kernel, i, size, value))
            return false;
    }
    return true;
}

/* Fills the copies that images lie over, or takes back those that the kernel may have written. */
static bool sync_copies(const ocl_device *d, const dev_command *command, const ocl_binding *binding, bool back,
                        GError **error)
{
    for (size_t slot = 0; slot < DEV_MAX_BINDINGS; slot++) {
        cl_mem copy = binding->copies[slot];
        dev_span span = command->spans[slot];
        if (!copy || (back && command->pipeline->program.slots[slot] != DEV_SLOT_WRITE))
            continue;
        cl_mem own = span.buffer->native;
        if (!OCL_TRY(error, EnqueueCopyBuffer, d->queue, back ? copy : own, back ? own : copy, back ? 0 : span.offset,
                     back ? span.offset : 0, span.bytes, 0, NULL, NULL))
            return false;
    }
    return true;
}

static bool enqueue(const dev_list *list, size_t index, cl_event *event, GError **error)
{
    static const cl_uint zero = 0;
    const ocl_device *d = list->device->native;
    const dev_command *command = &list->commands[index];
    dev_span first = command->spans[0], second = command->spans[1];
    if (command->action == DEV_COPY)
        return OCL_TRY(error, EnqueueCopyBuffer, d->queue, first.buffer->native, second.buffer->native, first.offset,
                       second.offset, first.bytes, 0, NULL, event);
    if (command->action == DEV_CLEAR)
        return OCL_TRY(error, EnqueueFillBuffer, d->queue, first.buffer->native, &zero, sizeof zero, first.offset,
                       first.bytes, 0, NULL, event);
    const ocl_pipeline *p = command->pipeline->native;
    size_t local[3], global[3];
    cl_uint axes = 1;
    for (cl_uint axis = 0; axis < 3; axis++) {
        local[axis] = command->pipeline->program.local[axis];
        global[axis] = command->groups[axis] * local[axis];
        axes = global[axis] > 1 ? axis + 1 : axes;
    }
    const ocl_binding *binding = (const ocl_binding *)list->bindings + index;
    return set_arguments(p->kernel, command, binding, error) && sync_copies(d, command, binding, false, error) &&
           OCL_TRY(error, EnqueueNDRangeKernel, d->queue, p->kernel, axes, NULL, global, local, 0, NULL, event) &&
           sync_copies(d, command, binding, true, error);
}

static bool read_tick(cl_event event, cl_profiling_info moment, uint64_t *tick, GError **error)
{
    return OCL_TRY(error, GetEventProfilingInfo, event, moment, sizeof *tick, tick, NULL);
}

/* A command without an event ends when the one before it does. */
static bool read_ticks(dev_list *list, const cl_event *events, size_t first, GError **error)
{
    if (first < list->count && !read_tick(events[first], CL_PROFILING_COMMAND_START, list->ticks, error))
        return false;
    uint64_t end = list->ticks[0];
    for (size_t i = 0; i < list->count; i++) {
        if (events[i] && !read_tick(events[i], CL_PROFILING_COMMAND_END, &end, error))
            return false;
        list->ticks[list->time_each ? i + 1 : 1] = end;
    }
    return true;
}

/* The first and the last command that has work get an event, and all of them do if each is timed. */
bool ocl_list_run(dev_list *list, bool timed, GError **error)
{
    const ocl_device *d = list->device->native;
    size_t first = 0, end = list->count;
    while (first < end && dev_is_empty(&list->commands[first]))
        first++;
    while (end > first && dev_is_empty(&list->commands[end - 1]))
        end--;
    g_auto(dev_owner) owner = {0};
    cl_event *events = DEV_NEW(&owner, cl_event, list->count);
    cl_event gate;
    if (!ocl_queue_hold(d, &gate, error))
        return false;
    bool enqueued = true;
    for (size_t i = first; enqueued && i < end; i++) {
        bool wanted = (timed && list->time_each) || i == first || i + 1 == end;
        if (!dev_is_empty(&list->commands[i]))
            enqueued = enqueue(list, i, wanted ? &events[i] : NULL, error);
        DEV_OWN(&owner, events[i], cl.ReleaseEvent);
    }
    if (!ocl_queue_finish(d, gate, events, list->count, enqueued ? error : NULL) || !enqueued)
        return false;
    return !timed || read_ticks(list, events, first, error);
}
