/* A list is one command buffer, recorded once and submitted for each run. */
#include "device/vulkan/vk.h"

typedef struct {
    vk_device *d;
    vk_list *l;
    const vk_pipeline *bound;
    const VkDescriptorSet *set; /* of the command in hand */
} recorder;

/* The pools have room for any commands that updates may bring. */
static bool create_pools(vk_device *d, const dev_list *list, GError **error)
{
    vk_list *l = list->native;
    uint32_t sets = MAX(list->count, 1);
    VkDescriptorPoolSize sizes[] = {{VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, sets * DEV_MAX_BINDINGS},
                                    {VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, sets}};
    VkDescriptorPoolCreateInfo descriptors = {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                              .maxSets = sets,
                                              .poolSizeCount = G_N_ELEMENTS(sizes),
                                              .pPoolSizes = sizes};
    VkQueryPoolCreateInfo queries = {.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                                     .queryType = VK_QUERY_TYPE_TIMESTAMP,
                                     .queryCount = dev_timestamp_count(list)};
    l->sets = g_new0(VkDescriptorSet, sets);
    l->ticks = g_new0(uint64_t, queries.queryCount);
    if (!vk_commands_new(d, &l->commands, error))
        return false;
    if (!VK_TRY(&d->vk, error, CreateDescriptorPool, d->device, &descriptors, NULL, &l->descriptors))
        return false;
    return !d->about.timestamp_bits || VK_TRY(&d->vk, error, CreateQueryPool, d->device, &queries, NULL, &l->queries);
}

static bool write_set(const recorder *r, const dev_command *command, VkDescriptorSet *set, GError **error)
{
    const dev_pipeline *pipeline = command->pipeline;
    const vk_pipeline *p = pipeline->native;
    VkDescriptorSetAllocateInfo request = {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
                                           .descriptorPool = r->l->descriptors,
                                           .descriptorSetCount = 1,
                                           .pSetLayouts = &p->set_layout};
    if (!VK_TRY(&r->d->vk, error, AllocateDescriptorSets, r->d->device, &request, set))
        return false;
    VkDescriptorBufferInfo buffers[DEV_MAX_BINDINGS];
    VkWriteDescriptorSet writes[DEV_MAX_BINDINGS];
    uint32_t count = 0;
    for (size_t i = 0; i < pipeline->n_slots; i++) {
        if (pipeline->slots[i] == DEV_SLOT_UNUSED)
            continue;
        const dev_span *span = &command->spans[i];
        buffers[i] = (VkDescriptorBufferInfo){vk_handle(span->buffer), span->offset, span->bytes};
        writes[count++] = (VkWriteDescriptorSet){.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                                 .dstSet = *set,
                                                 .dstBinding = i,
                                                 .descriptorCount = 1,
                                                 .descriptorType = vk_descriptor_type(pipeline->slots[i]),
                                                 .pBufferInfo = &buffers[i]};
    }
    r->d->vk.UpdateDescriptorSets(r->d->device, count, writes, 0, NULL);
    return true;
}

static bool write_sets(const recorder *r, const dev_list *list, GError **error)
{
    r->d->vk.ResetDescriptorPool(r->d->device, r->l->descriptors, 0);
    for (size_t i = 0; i < list->count; i++)
        if (list->commands[i].pipeline && !write_set(r, &list->commands[i], &r->l->sets[i], error))
            return false;
    return true;
}

static void record_dispatch(recorder *r, const dev_command *command)
{
    const vk_instance *vk = &r->d->vk;
    const vk_pipeline *p = command->pipeline->native;
    if (r->bound != p)
        vk->CmdBindPipeline(r->l->commands, VK_PIPELINE_BIND_POINT_COMPUTE, p->pipeline);
    r->bound = p;
    vk->CmdBindDescriptorSets(r->l->commands, VK_PIPELINE_BIND_POINT_COMPUTE, p->layout, 0, 1, r->set, 0, NULL);
    uint32_t pushed = dev_inline_params(command->pipeline)->bytes;
    if (pushed)
        vk->CmdPushConstants(r->l->commands, p->layout, VK_SHADER_STAGE_COMPUTE_BIT, 0, pushed, command->params);
    vk->CmdDispatch(r->l->commands, command->groups[0], command->groups[1], command->groups[2]);
}

static void record_copy(recorder *r, const dev_command *command)
{
    dev_span from = command->spans[0], to = command->spans[1];
    VkBufferCopy region = {from.offset, to.offset, from.bytes};
    r->d->vk.CmdCopyBuffer(r->l->commands, vk_handle(from.buffer), vk_handle(to.buffer), 1, &region);
}

static void record_clear(recorder *r, const dev_command *command)
{
    dev_span span = command->spans[0];
    r->d->vk.CmdFillBuffer(r->l->commands, vk_handle(span.buffer), span.offset, span.bytes, 0);
}

static const struct {
    void (*record)(recorder *r, const dev_command *command);
    VkPipelineStageFlags stage;
} actions[] = {
    [DEV_DISPATCH] = {record_dispatch, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT},
    [DEV_COPY] = {record_copy, VK_PIPELINE_STAGE_TRANSFER_BIT},
    [DEV_CLEAR] = {record_clear, VK_PIPELINE_STAGE_TRANSFER_BIT},
};

/* The stages of command `first` and of the independent ones that follow it. */
static VkPipelineStageFlags stages_of_group(const dev_list *list, size_t first)
{
    VkPipelineStageFlags stages = 0;
    for (size_t i = first; i < list->count && (i == first || list->commands[i].independent); i++)
        stages |= actions[list->commands[i].action].stage;
    return stages;
}

static void record_timestamp(const recorder *r, uint32_t index)
{
    if (r->l->queries)
        r->d->vk.CmdWriteTimestamp(r->l->commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, r->l->queries, index);
}

static void record_head(const recorder *r, const dev_list *list)
{
    const dev_params_buffer *params = &list->params;
    if (r->l->queries)
        r->d->vk.CmdResetQueryPool(r->l->commands, r->l->queries, 0, dev_timestamp_count(list));
    if (params->buffer) {
        VkBufferCopy all = {.size = params->buffer->bytes};
        r->d->vk.CmdCopyBuffer(r->l->commands, vk_handle(params->staging), vk_handle(params->buffer), 1, &all);
        vk_barrier(r->d, r->l->commands, VK_PIPELINE_STAGE_TRANSFER_BIT, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT);
    }
    record_timestamp(r, 0);
}

/* Barriers form a chain, so each names only the stages of the two groups that it parts. */
static void record_commands(recorder *r, const dev_list *list)
{
    VkPipelineStageFlags running = stages_of_group(list, 0);
    for (size_t i = 0; i < list->count; i++) {
        const dev_command *command = &list->commands[i];
        if (i > 0 && !command->independent) {
            VkPipelineStageFlags next = stages_of_group(list, i);
            vk_barrier(r->d, r->l->commands, running, next);
            running = next;
        }
        r->set = &r->l->sets[i];
        if (!dev_is_empty(command))
            actions[command->action].record(r, command);
        if (list->time_each && i + 1 < list->count)
            record_timestamp(r, i + 1);
    }
    record_timestamp(r, dev_timestamp_count(list) - 1);
}

bool vk_list_record(dev_list *list, GError **error)
{
    recorder r = {.d = list->device->native, .l = list->native};
    if (!r.l->ticks && !create_pools(r.d, list, error))
        return false;
    if (list->rebound && !write_sets(&r, list, error))
        return false;
    if (!vk_commands_begin(r.d, r.l->commands, error))
        return false;
    record_head(&r, list);
    record_commands(&r, list);
    return vk_commands_end(r.d, r.l->commands, error);
}

void vk_list_free(dev_list *list)
{
    const vk_device *d = list->device->native;
    vk_list *l = list->native;
    if (l->commands)
        d->vk.FreeCommandBuffers(d->device, d->pool, 1, &l->commands);
    d->vk.DestroyDescriptorPool(d->device, l->descriptors, NULL);
    d->vk.DestroyQueryPool(d->device, l->queries, NULL);
    g_free(l->sets);
    g_free(l->ticks);
}

bool vk_list_run(dev_list *list, double *seconds, GError **error)
{
    vk_device *d = list->device->native;
    vk_list *l = list->native;
    if (!vk_commands_run(d, l->commands, error))
        return false;
    if (!seconds)
        return true;
    uint32_t count = dev_timestamp_count(list);
    if (!VK_TRY(&d->vk, error, GetQueryPoolResults, d->device, l->queries, 0, count, count * sizeof *l->ticks, l->ticks,
                sizeof *l->ticks, VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT))
        return false;
    *seconds =
        dev_store_times(list, l->ticks, d->about.timestamp_bits, 1e-9 * d->about.properties.limits.timestampPeriod);
    return true;
}
