/* ES records nothing: a list issues its commands again for each run. */
#include "device/gles/es.h"

enum { ZEROS_BYTES = 1 << 20 };

/* ES has no call that clears a buffer. */
static void make_zeros(es_device *d)
{
    g_autofree void *zeros = g_malloc0(ZEROS_BYTES);
    d->gl.GenBuffers(1, &d->zeros);
    d->gl.BindBuffer(GL_COPY_READ_BUFFER, d->zeros);
    d->gl.BufferData(GL_COPY_READ_BUFFER, ZEROS_BYTES, zeros, GL_STATIC_DRAW);
}

bool es_list_record(dev_list *list, GError **error)
{
    es_device *d = es_enter(list->device, error);
    es_list *l = list->native;
    if (!d)
        return false;
    if (!d->zeros)
        make_zeros(d);
    if (!l->queries && d->timestamp_bits) {
        l->queries = g_new0(GLuint, dev_timestamp_count(list));
        d->gl.GenQueries(dev_timestamp_count(list), l->queries);
    }
    return es_check(d, "making a list", error);
}

void es_list_free(dev_list *list)
{
    const es_device *d = es_enter(list->device, NULL);
    es_list *l = list->native;
    if (d && l->queries)
        d->gl.DeleteQueries(dev_timestamp_count(list), l->queries);
    g_free(l->queries);
}

static void set_uniform(const es_device *d, GLint location, dev_param_type type, uint32_t width, const void *value)
{
    PFNGLUNIFORM1FVPROC set_float[] = {[1] = d->gl.Uniform1fv, [2] = d->gl.Uniform2fv, [4] = d->gl.Uniform4fv};
    PFNGLUNIFORM1IVPROC set_int[] = {[1] = d->gl.Uniform1iv, [2] = d->gl.Uniform2iv, [4] = d->gl.Uniform4iv};
    PFNGLUNIFORM1UIVPROC set_uint[] = {[1] = d->gl.Uniform1uiv, [2] = d->gl.Uniform2uiv, [4] = d->gl.Uniform4uiv};
    if (type == DEV_PARAM_F32)
        set_float[width](location, 1, value);
    else if (type == DEV_PARAM_I32)
        set_int[width](location, 1, value);
    else
        set_uint[width](location, 1, value);
}

static void issue_dispatch(const es_device *d, const dev_command *command)
{
    const dev_pipeline *pipeline = command->pipeline;
    const es_pipeline *p = pipeline->native;
    d->gl.UseProgram(p->program);
    for (size_t i = 0; i < pipeline->n_slots; i++) {
        GLenum target = pipeline->slots[i] == DEV_SLOT_PARAMS_UNIFORM ? GL_UNIFORM_BUFFER : GL_SHADER_STORAGE_BUFFER;
        dev_span span = command->spans[i];
        if (span.buffer)
            d->gl.BindBufferRange(target, i, es_handle(span.buffer), span.offset, span.bytes);
    }
    const dev_params *params = dev_inline_params(pipeline);
    for (size_t i = 0; i < params->count; i++)
        set_uniform(d, p->uniforms[i].location, p->uniforms[i].type, params->at[i].width,
                    command->params + params->at[i].offset);
    d->gl.DispatchCompute(command->groups[0], command->groups[1], command->groups[2]);
}

static void copy(const es_device *d, GLuint from, uint64_t offset, dev_span to)
{
    d->gl.BindBuffer(GL_COPY_READ_BUFFER, from);
    d->gl.BindBuffer(GL_COPY_WRITE_BUFFER, es_handle(to.buffer));
    d->gl.CopyBufferSubData(GL_COPY_READ_BUFFER, GL_COPY_WRITE_BUFFER, offset, to.offset, to.bytes);
}

static void clear(const es_device *d, dev_span span)
{
    for (uint64_t done = 0; done < span.bytes; done += ZEROS_BYTES) {
        dev_span piece = {
            .buffer = span.buffer, .offset = span.offset + done, .bytes = MIN(span.bytes - done, ZEROS_BYTES)};
        copy(d, d->zeros, 0, piece);
    }
}

static void issue(const es_device *d, const dev_command *command)
{
    if (command->action == DEV_DISPATCH)
        issue_dispatch(d, command);
    else if (command->action == DEV_COPY)
        copy(d, es_handle(command->spans[0].buffer), command->spans[0].offset, command->spans[1]);
    else
        clear(d, command->spans[0]);
}

static void issue_all(const es_device *d, const dev_list *list, const GLuint *queries)
{
    const GLbitfield writes = GL_SHADER_STORAGE_BARRIER_BIT | GL_BUFFER_UPDATE_BARRIER_BIT;
    if (queries)
        d->gl.QueryCounterEXT(queries[0], GL_TIMESTAMP_EXT);
    for (size_t i = 0; i < list->count; i++) {
        const dev_command *command = &list->commands[i];
        if (i > 0 && !command->independent)
            d->gl.MemoryBarrier(writes);
        if (!dev_is_empty(command))
            issue(d, command);
        if (queries && list->time_each && i + 1 < list->count)
            d->gl.QueryCounterEXT(queries[i + 1], GL_TIMESTAMP_EXT);
    }
    d->gl.MemoryBarrier(writes);
    if (queries)
        d->gl.QueryCounterEXT(queries[dev_timestamp_count(list) - 1], GL_TIMESTAMP_EXT);
}

/* Whether the clock has jumped since this was last asked. */
static bool clock_jumped(const es_device *d)
{
    GLint disjoint = 0;
    d->gl.GetIntegerv(GL_GPU_DISJOINT_EXT, &disjoint);
    return disjoint;
}

static bool read_times(const es_device *d, dev_list *list, double *seconds, GError **error)
{
    const es_list *l = list->native;
    g_autofree uint64_t *ticks = g_new0(uint64_t, dev_timestamp_count(list));
    for (size_t i = 0; i < dev_timestamp_count(list); i++)
        d->gl.GetQueryObjectui64vEXT(l->queries[i], GL_QUERY_RESULT_EXT, &ticks[i]);
    *seconds = dev_store_times(list, ticks, d->timestamp_bits, 1e-9);
    return !clock_jumped(d) || fail(error, ERROR_UNSUPPORTED, "the device's clock jumped during a timed run");
}

bool es_list_run(dev_list *list, double *seconds, GError **error)
{
    const es_device *d = es_enter(list->device, error);
    const es_list *l = list->native;
    if (!d)
        return false;
    if (seconds)
        clock_jumped(d);
    issue_all(d, list, seconds ? l->queries : NULL);
    d->gl.Finish();
    if (!es_check(d, "running a list", error))
        return false;
    return !seconds || read_times(d, list, seconds, error);
}
