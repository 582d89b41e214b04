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

static bool enqueue_dispatch(const dev_list *list, const dev_command *command, cl_event *event, GError **error)
{
    const ocl_device *d = list->device->native;
    const ocl_pipeline *p = command->pipeline->native;
    size_t global[3];
    cl_uint axes = 1;
    for (cl_uint axis = 0; axis < 3; axis++) {
        global[axis] = command->groups[axis] * MAX(p->local[axis], 1);
        axes = global[axis] > 1 ? axis + 1 : axes;
    }
    return set_arguments(list, command, error) &&
           OCL_TRY(d, error, EnqueueNDRangeKernel, d->queue, p->kernel, axes, NULL, global,
                   command->pipeline->counts_items ? NULL : p->local, 0, NULL, event);
}

static bool enqueue_copy(const dev_list *list, const dev_command *command, cl_event *event, GError **error)
{
    const ocl_device *d = list->device->native;
    dev_span from = command->spans[0], to = command->spans[1];
    return OCL_TRY(d, error, EnqueueCopyBuffer, d->queue, ocl_handle(from.buffer), ocl_handle(to.buffer), from.offset,
                   to.offset, from.bytes, 0, NULL, event);
}

static bool enqueue_clear(const dev_list *list, const dev_command *command, cl_event *event, GError **error)
{
    static const cl_uint zero = 0;
    const ocl_device *d = list->device->native;
    dev_span span = command->spans[0];
    return OCL_TRY(d, error, EnqueueFillBuffer, d->queue, ocl_handle(span.buffer), &zero, sizeof zero, span.offset,
                   span.bytes, 0, NULL, event);
}

/* Gives an event to the first and the last command that has work, and with `each` to all of them. */
static bool enqueue_all(const dev_list *list, cl_event *events, bool each, GError **error)
{
    static bool (*const enqueue[])(const dev_list *, const dev_command *, cl_event *, GError **) = {
        [DEV_DISPATCH] = enqueue_dispatch, [DEV_COPY] = enqueue_copy, [DEV_CLEAR] = enqueue_clear};
    size_t end = list->count;
    while (end && dev_is_empty(&list->commands[end - 1]))
        end--;
    for (size_t i = 0, started = 0; i < end; i++) {
        const dev_command *command = &list->commands[i];
        if (dev_is_empty(command))
            continue;
        bool wanted = !started++ || each || i + 1 == end;
        if (!enqueue[command->action](list, command, wanted ? &events[i] : NULL, error))
            return false;
    }
    return true;
}

static bool read_times(dev_list *list, const cl_event *events, double *seconds, GError **error)
{
    const ocl_device *d = list->device->native;
    g_autofree uint64_t *ticks = g_new0(uint64_t, dev_timestamp_count(list));
    cl_ulong start = 0, end = 0;
    for (size_t i = 0, seen = 0; i < list->count; i++) {
        if (events[i] && !seen++ &&
            !OCL_TRY(d, error, GetEventProfilingInfo, events[i], CL_PROFILING_COMMAND_START, sizeof start, &start,
                     NULL))
            return false;
        if (events[i] &&
            !OCL_TRY(d, error, GetEventProfilingInfo, events[i], CL_PROFILING_COMMAND_END, sizeof end, &end, NULL))
            return false;
        ticks[list->time_each ? i + 1 : 1] = end - start;
    }
    *seconds = dev_store_times(list, ticks, 64, 1e-9);
    return true;
}

bool ocl_list_run(dev_list *list, double *seconds, GError **error)
{
    const ocl_device *d = list->device->native;
    g_autofree cl_event *events = g_new0(cl_event, list->count);
    bool ok = enqueue_all(list, events, seconds && list->time_each, error);
    ok = OCL_TRY(d, ok ? error : NULL, Finish, d->queue) && ok;
    /* clFinish() may succeed after a command has failed. */
    for (size_t i = 0; ok && i < list->count; i++)
        ok = !events[i] || OCL_TRY(d, error, WaitForEvents, 1, &events[i]);
    ok = ok && (!seconds || read_times(list, events, seconds, error));
    for (size_t i = 0; i < list->count; i++)
        if (events[i])
            d->cl.ReleaseEvent(events[i]);
    return ok;
}
