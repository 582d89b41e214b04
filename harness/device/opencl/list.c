/* OpenCL 1.2 records nothing: a list keeps its sub-buffers, and enqueues its commands for each run. */
#include "device/opencl/ocl.h"

typedef struct {
    cl_mem views[DEV_MAX_BINDINGS]; /* by slot */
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
            if (!list->commands[i].spans[slot].buffer)
                continue;
            bindings[i].views[slot] = view_of(list, known, list->commands[i].spans[slot], error);
            if (!bindings[i].views[slot])
                return false;
        }
    return true;
}

static bool set_arguments(cl_kernel kernel, const dev_command *command, const ocl_binding *binding, GError **error)
{
    size_t n_slots = command->pipeline->program.n_slots;
    for (size_t i = 0; i < n_slots; i++)
        if (!OCL_TRY(error, SetKernelArg, kernel, i, sizeof(cl_mem), &binding->views[i]))
            return false;
    const dev_params *params = dev_inline_params(command->pipeline);
    for (size_t i = 0; i < params->count; i++) {
        const void *value = command->params + params->at[i].offset;
        if (!OCL_TRY(error, SetKernelArg, kernel, n_slots + i, params->at[i].size, value))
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
    if (!set_arguments(p->kernel, command, (const ocl_binding *)list->bindings + index, error))
        return false;
    return OCL_TRY(error, EnqueueNDRangeKernel, d->queue, p->kernel, axes, NULL, global, local, 0, NULL, event);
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
    bool enqueued = true;
    for (size_t i = first; enqueued && i < end; i++) {
        bool wanted = (timed && list->time_each) || i == first || i + 1 == end;
        if (!dev_is_empty(&list->commands[i]))
            enqueued = enqueue(list, i, wanted ? &events[i] : NULL, error);
        DEV_OWN(&owner, events[i], cl.ReleaseEvent);
    }
    bool finished = OCL_TRY(enqueued ? error : NULL, Finish, d->queue);
    if (!enqueued || !finished)
        return false;
    /* clFinish() may succeed after a command has failed. */
    for (size_t i = first; i < end; i++)
        if (events[i] && !OCL_TRY(error, WaitForEvents, 1, &events[i]))
            return false;
    return !timed || read_ticks(list, events, first, error);
}
