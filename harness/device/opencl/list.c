/* OpenCL 1.2 records nothing: a list keeps its sub-buffers, and enqueues its commands for each run. */
#include "device/opencl/ocl.h"

static guint hash_span(const void *key)
{
    const dev_span *span = key;
    return g_direct_hash(span->buffer) ^ g_int64_hash(&span->offset) * 31 ^ g_int64_hash(&span->bytes);
}

static gboolean equal_spans(const void *a, const void *b)
{
    return dev_same_span(*(const dev_span *)a, *(const dev_span *)b);
}

/* Equal spans share one object, since writing through two that overlap is undefined. */
static cl_mem view_of(const ocl_list *l, const dev_span *span)
{
    if (!span->buffer)
        return NULL;
    return span->bytes == span->buffer->capacity ? ocl_handle(span->buffer) : g_hash_table_lookup(l->views, span);
}

static bool add_view(const ocl_device *d, ocl_list *l, const dev_span *span, GError **error)
{
    if (!span->buffer || view_of(l, span))
        return true;
    cl_buffer_region region = {span->offset, span->bytes};
    cl_int status;
    cl_mem view = d->cl.CreateSubBuffer(ocl_handle(span->buffer), CL_MEM_READ_WRITE, CL_BUFFER_CREATE_TYPE_REGION,
                                        &region, &status);
    if (!ocl_check(status, "clCreateSubBuffer", error))
        return false;
    g_hash_table_insert(l->views, g_memdup2(span, sizeof *span), view);
    return true;
}

void ocl_list_free(dev_list *list)
{
    const ocl_device *d = list->device->native;
    ocl_list *l = list->native;
    if (!l->views)
        return;
    GHashTableIter each;
    g_hash_table_iter_init(&each, l->views);
    for (void *view; g_hash_table_iter_next(&each, NULL, &view);)
        d->cl.ReleaseMemObject(view);
    g_hash_table_unref(l->views);
}

bool ocl_list_record(dev_list *list, GError **error)
{
    ocl_list *l = list->native;
    if (!list->rebound)
        return true;
    ocl_list_free(list);
    l->views = g_hash_table_new_full(hash_span, equal_spans, g_free, NULL);
    for (const dev_command *command = list->commands; command < list->commands + list->count; command++)
        for (size_t i = 0; command->pipeline && i < command->pipeline->n_slots; i++)
            if (!add_view(list->device->native, l, &command->spans[i], error))
                return false;
    return true;
}

static bool set_arguments(const dev_list *list, const dev_command *command, GError **error)
{
    const ocl_device *d = list->device->native;
    const dev_pipeline *pipeline = command->pipeline;
    const ocl_pipeline *p = pipeline->native;
    for (size_t i = 0; i < pipeline->n_slots; i++) {
        cl_mem view = view_of(list->native, &command->spans[i]);
        if (!OCL_TRY(d, error, SetKernelArg, p->kernel, i, sizeof view, &view))
            return false;
    }
    const dev_params *params = dev_inline_params(pipeline);
    for (size_t i = 0; i < params->count; i++) {
        const void *value = command->params + params->at[i].offset;
        if (!OCL_TRY(d, error, SetKernelArg, p->kernel, pipeline->n_slots + i, params->at[i].size, value))
            return false;
    }
    return true;
}

static bool enqueue(const dev_list *list, const dev_command *command, cl_event *event, GError **error)
{
    static const cl_uint zero = 0;
    const ocl_device *d = list->device->native;
    dev_span first = command->spans[0], second = command->spans[1];
    if (command->action == DEV_COPY)
        return OCL_TRY(d, error, EnqueueCopyBuffer, d->queue, ocl_handle(first.buffer), ocl_handle(second.buffer),
                       first.offset, second.offset, first.bytes, 0, NULL, event);
    if (command->action == DEV_CLEAR)
        return OCL_TRY(d, error, EnqueueFillBuffer, d->queue, ocl_handle(first.buffer), &zero, sizeof zero,
                       first.offset, first.bytes, 0, NULL, event);
    const ocl_pipeline *p = command->pipeline->native;
    size_t global[3];
    cl_uint axes = 1;
    for (cl_uint axis = 0; axis < 3; axis++) {
        global[axis] = command->groups[axis] * p->local[axis];
        axes = global[axis] > 1 ? axis + 1 : axes;
    }
    if (!set_arguments(list, command, error))
        return false;
    return OCL_TRY(d, error, EnqueueNDRangeKernel, d->queue, p->kernel, axes, NULL, global, p->local, 0, NULL, event);
}

/* Gives an event to the first and the last command that has work, and with `each` to all of them. */
static bool enqueue_all(const dev_list *list, cl_event *events, bool each, GError **error)
{
    size_t first = 0, end = list->count;
    while (end && dev_is_empty(&list->commands[end - 1]))
        end--;
    while (first < end && dev_is_empty(&list->commands[first]))
        first++;
    for (size_t i = first; i < end; i++) {
        bool wanted = each || i == first || i + 1 == end;
        if (!dev_is_empty(&list->commands[i]) && !enqueue(list, &list->commands[i], wanted ? &events[i] : NULL, error))
            return false;
    }
    return true;
}

static bool read_time(const ocl_device *d, cl_event event, cl_profiling_info moment, cl_ulong *time, GError **error)
{
    return OCL_TRY(d, error, GetEventProfilingInfo, event, moment, sizeof *time, time, NULL);
}

static bool read_times(dev_list *list, const cl_event *events, double *seconds, GError **error)
{
    const ocl_device *d = list->device->native;
    g_autofree uint64_t *ticks = g_new0(uint64_t, dev_timestamp_count(list));
    size_t first = 0;
    while (first < list->count && !events[first])
        first++;
    cl_ulong start = 0, end = 0;
    if (first < list->count && !read_time(d, events[first], CL_PROFILING_COMMAND_START, &start, error))
        return false;
    for (size_t i = first; i < list->count; i++) {
        if (events[i] && !read_time(d, events[i], CL_PROFILING_COMMAND_END, &end, error))
            return false;
        ticks[list->time_each ? i + 1 : 1] = end - start;
    }
    *seconds = dev_store_times(list, ticks, 64, 1e-9);
    return true;
}

static bool run_with_events(dev_list *list, cl_event *events, double *seconds, GError **error)
{
    const ocl_device *d = list->device->native;
    bool enqueued = enqueue_all(list, events, seconds && list->time_each, error);
    bool finished = OCL_TRY(d, enqueued ? error : NULL, Finish, d->queue);
    if (!enqueued || !finished)
        return false;
    /* clFinish() may succeed after a command has failed. */
    for (size_t i = 0; i < list->count; i++)
        if (events[i] && !OCL_TRY(d, error, WaitForEvents, 1, &events[i]))
            return false;
    return !seconds || read_times(list, events, seconds, error);
}

bool ocl_list_run(dev_list *list, double *seconds, GError **error)
{
    const ocl_device *d = list->device->native;
    g_autofree cl_event *events = g_new0(cl_event, list->count);
    bool ok = run_with_events(list, events, seconds, error);
    for (size_t i = 0; i < list->count; i++)
        if (events[i])
            d->cl.ReleaseEvent(events[i]);
    return ok;
}
