/* ES records nothing: a list issues its commands again for each run. */
#include "device/gles/es.h"

static void issue_dispatch(const dev_command *command)
{
    const dev_pipeline *pipeline = command->pipeline;
    const es_pipeline *p = pipeline->native;
    gl.UseProgram(p->program);
    for (size_t i = 0; i < pipeline->program.n_slots; i++) {
        GLenum target =
            pipeline->program.slots[i] == DEV_SLOT_PARAMS_UNIFORM ? GL_UNIFORM_BUFFER : GL_SHADER_STORAGE_BUFFER;
        dev_span span = command->spans[i];
        if (span.buffer)
            gl.BindBufferRange(target, i, es_handle(span.buffer), span.offset, span.bytes);
    }
    const dev_params *params = dev_inline_params(pipeline);
    for (size_t i = 0; i < params->count; i++)
        if (p->uniforms[i].set)
            p->uniforms[i].set(p->uniforms[i].location, 1, command->params + params->at[i].offset);
    gl.DispatchCompute(command->groups[0], command->groups[1], command->groups[2]);
}

static void copy(GLuint from, uint64_t offset, dev_span to)
{
    gl.BindBuffer(GL_COPY_READ_BUFFER, from);
    gl.BindBuffer(GL_COPY_WRITE_BUFFER, es_handle(to.buffer));
    gl.CopyBufferSubData(GL_COPY_READ_BUFFER, GL_COPY_WRITE_BUFFER, offset, to.offset, to.bytes);
}

static void issue(const es_device *d, const dev_command *command)
{
    dev_span first = command->spans[0];
    if (command->action == DEV_DISPATCH)
        issue_dispatch(command);
    else if (command->action == DEV_COPY)
        copy(es_handle(first.buffer), first.offset, command->spans[1]);
    else
        for (uint64_t done = 0; done < first.bytes; done += GLES_ZEROS_BYTES)
            copy(d->zeros, 0, dev_piece(first, done, GLES_ZEROS_BYTES));
}

static void issue_all(const dev_list *list, const GLuint *queries)
{
    const GLbitfield writes = GL_SHADER_STORAGE_BARRIER_BIT | GL_BUFFER_UPDATE_BARRIER_BIT;
    if (queries)
        gl.QueryCounterEXT(queries[0], GL_TIMESTAMP_EXT);
    for (size_t i = 0; i < list->count; i++) {
        const dev_command *command = &list->commands[i];
        if (i > 0 && !command->independent)
            gl.MemoryBarrier(writes);
        if (!dev_is_empty(command))
            issue(list->device->native, command);
        if (queries && list->time_each && i + 1 < list->count)
            gl.QueryCounterEXT(queries[i + 1], GL_TIMESTAMP_EXT);
    }
    gl.MemoryBarrier(writes);
    if (queries)
        gl.QueryCounterEXT(queries[list->n_ticks - 1], GL_TIMESTAMP_EXT);
}

/* Whether the clock has jumped since this was last asked. */
static bool clock_jumped(void)
{
    GLint disjoint = 0;
    gl.GetIntegerv(GL_GPU_DISJOINT_EXT, &disjoint);
    return disjoint;
}

static void delete_queries(const dev_list *list)
{
    if (es_enter(list->device, NULL))
        gl.DeleteQueries(list->n_ticks, list->native);
}

bool es_list_run(dev_list *list, bool timed, GError **error)
{
    if (!es_enter(list->device, error))
        return false;
    if (timed && !list->native) {
        list->native = DEV_NEW(&list->owner, GLuint, list->n_ticks);
        gl.GenQueries(list->n_ticks, list->native);
        DEV_OWN(&list->owner, list, delete_queries);
    }
    const GLuint *queries = timed ? list->native : NULL;
    if (timed)
        clock_jumped();
    issue_all(list, queries);
    gl.Finish();
    if (!es_check("running a list", error))
        return false;
    for (size_t i = 0; timed && i < list->n_ticks; i++)
        gl.GetQueryObjectui64vEXT(queries[i], GL_QUERY_RESULT_EXT, &list->ticks[i]);
    if (timed && clock_jumped())
        return fail(error, ERROR_UNSUPPORTED, "the device's clock jumped during a timed run");
    return true;
}
