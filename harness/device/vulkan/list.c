/* A list is one command buffer, recorded once and submitted for each run. */
#include "device/vulkan/vk.h"

typedef struct {
    vk_device *d;
    VkCommandBuffer commands;
    VkDescriptorPool descriptors;
    VkDescriptorSet *sets; /* by command */
    VkQueryPool queries;   /* once the list is timed: a pair of timestamps costs a run microseconds */
    VkFence fence;
    const vk_pipeline *bound; /* while it is being recorded */
} vk_list;

static void destroy_list(const vk_list *l)
{
    const vk_device *d = l->d;
    if (l->commands)
        d->vk.FreeCommandBuffers(d->device, d->pool, 1, &l->commands);
    d->vk.DestroyDescriptorPool(d->device, l->descriptors, NULL);
    d->vk.DestroyQueryPool(d->device, l->queries, NULL);
    d->vk.DestroyFence(d->device, l->fence, NULL);
}

/* The pool has room for any commands that updates may bring. */
static bool create_list(dev_list *list, GError **error)
{
    vk_device *d = list->device->native;
    uint32_t sets = MAX(list->count, 1);
    VkDescriptorPoolSize sizes[] = {{VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, sets * DEV_MAX_BINDINGS},
                                    {VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, sets * DEV_MAX_BINDINGS}};
    VkDescriptorPoolCreateInfo descriptors = {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                              .maxSets = sets,
                                              .poolSizeCount = G_N_ELEMENTS(sizes),
                                              .pPoolSizes = sizes};
    vk_list *l = DEV_NEW(&list->owner, vk_list, 1);
    *l = (vk_list){.d = d, .sets = DEV_NEW(&list->owner, VkDescriptorSet, sets)};
    list->native = DEV_OWN(&list->owner, l, destroy_list);
    if (!vk_commands_new(d, &l->commands, error) || !vk_fence_new(d, &l->fence, error))
        return false;
    return VK_TRY(d, error, CreateDescriptorPool, d->device, &descriptors, NULL, &l->descriptors);
}

static bool create_queries(vk_list *l, uint32_t count, GError **error)
{
    VkQueryPoolCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO, .queryType = VK_QUERY_TYPE_TIMESTAMP, .queryCount = count};
    return VK_TRY(l->d, error, CreateQueryPool, l->d->device, &info, NULL, &l->queries);
}

static bool write_set(const vk_list *l, const dev_command *command, VkDescriptorSet *set, GError **error)
{
    const dev_pipeline *pipeline = command->pipeline;
    const vk_pipeline *p = pipeline->native;
    VkDescriptorSetAllocateInfo request = {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
                                           .descriptorPool = l->descriptors,
                                           .descriptorSetCount = 1,
                                           .pSetLayouts = &p->set_layout};
    if (!VK_TRY(l->d, error, AllocateDescriptorSets, l->d->device, &request, set))
        return false;
    VkDescriptorBufferInfo buffers[DEV_MAX_BINDINGS];
    VkWriteDescriptorSet writes[DEV_MAX_BINDINGS];
    uint32_t count = 0;
    for (size_t i = 0; i < pipeline->program.n_slots; i++) {
        if (pipeline->program.slots[i] == DEV_SLOT_UNUSED)
            continue;
        const dev_span *span = &command->spans[i];
        buffers[i] =
            (VkDescriptorBufferInfo){.buffer = vk_handle(span->buffer), .offset = span->offset, .range = span->bytes};
        writes[count++] = (VkWriteDescriptorSet){.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                                 .dstSet = *set,
                                                 .dstBinding = i,
                                                 .descriptorCount = 1,
                                                 .descriptorType = vk_descriptor_type(pipeline->program.slots[i]),
                                                 .pBufferInfo = &buffers[i]};
    }
    l->d->vk.UpdateDescriptorSets(l->d->device, count, writes, 0, NULL);
    return true;
}

bool vk_list_bind(dev_list *list, GError **error)
{
    if (!list->native && !create_list(list, error))
        return false;
    const vk_list *l = list->native;
    l->d->vk.ResetDescriptorPool(l->d->device, l->descriptors, 0);
    for (size_t i = 0; i < list->count; i++)
        if (list->commands[i].pipeline && !write_set(l, &list->commands[i], &l->sets[i], error))
            return false;
    return true;
}

static void record_dispatch(vk_list *l, const dev_command *command, const VkDescriptorSet *set)
{
    const vk_device *d = l->d;
    const vk_pipeline *p = command->pipeline->native;
    if (l->bound != p)
        d->vk.CmdBindPipeline(l->commands, VK_PIPELINE_BIND_POINT_COMPUTE, p->pipeline);
    l->bound = p;
    d->vk.CmdBindDescriptorSets(l->commands, VK_PIPELINE_BIND_POINT_COMPUTE, p->layout, 0, 1, set, 0, NULL);
    uint32_t pushed = dev_inline_params(command->pipeline)->bytes;
    if (pushed)
        d->vk.CmdPushConstants(l->commands, p->layout, VK_SHADER_STAGE_COMPUTE_BIT, 0, pushed, command->params);
    d->vk.CmdDispatch(l->commands, command->groups[0], command->groups[1], command->groups[2]);
}

static void record_command(vk_list *l, const dev_command *command, const VkDescriptorSet *set)
{
    dev_span first = command->spans[0], second = command->spans[1];
    VkBufferCopy region = {.srcOffset = first.offset, .dstOffset = second.offset, .size = first.bytes};
    if (command->action == DEV_DISPATCH)
        record_dispatch(l, command, set);
    else if (command->action == DEV_COPY)
        l->d->vk.CmdCopyBuffer(l->commands, vk_handle(first.buffer), vk_handle(second.buffer), 1, &region);
    else
        l->d->vk.CmdFillBuffer(l->commands, vk_handle(first.buffer), first.offset, first.bytes, 0);
}

/* The stages of command `first` and of the independent ones that follow it. */
static VkPipelineStageFlags stages_of_group(const dev_list *list, size_t first)
{
    VkPipelineStageFlags stages = 0;
    for (size_t i = first; i < list->count && (i == first || list->commands[i].independent); i++)
        stages |= list->commands[i].action == DEV_DISPATCH ? VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT
                                                           : VK_PIPELINE_STAGE_TRANSFER_BIT;
    return stages;
}

static void record_timestamp(const vk_list *l, uint32_t index)
{
    if (l->queries)
        l->d->vk.CmdWriteTimestamp(l->commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, l->queries, index);
}

/* Barriers form a chain, so each names only the stages of the two groups that it parts. */
static void record_commands(vk_list *l, const dev_list *list)
{
    VkPipelineStageFlags running = stages_of_group(list, 0);
    record_timestamp(l, 0);
    for (size_t i = 0; i < list->count; i++) {
        const dev_command *command = &list->commands[i];
        if (i > 0 && !command->independent) {
            VkPipelineStageFlags next = stages_of_group(list, i);
            vk_barrier(l->d, l->commands, running, next);
            running = next;
        }
        if (!dev_is_empty(command))
            record_command(l, command, &l->sets[i]);
        if (list->time_each && i + 1 < list->count)
            record_timestamp(l, i + 1);
    }
    record_timestamp(l, list->n_ticks - 1);
}

bool vk_list_record(dev_list *list, GError **error)
{
    vk_list *l = list->native;
    if (list->timed && !l->queries && !create_queries(l, list->n_ticks, error))
        return false;
    if (!vk_commands_begin(l->d, l->commands, error))
        return false;
    l->bound = NULL;
    if (l->queries)
        l->d->vk.CmdResetQueryPool(l->commands, l->queries, 0, list->n_ticks);
    record_commands(l, list);
    return vk_commands_end(l->d, l->commands, error);
}

bool vk_list_run(dev_list *list, bool timed G_GNUC_UNUSED, GError **error)
{
    const vk_list *l = list->native;
    return vk_commands_submit(l->d, l->commands, l->fence, error);
}

bool vk_list_wait(dev_list *list, bool timed, GError **error)
{
    const vk_list *l = list->native;
    if (!vk_commands_wait(l->d, l->fence, error))
        return false;
    if (!timed)
        return true;
    return VK_TRY(l->d, error, GetQueryPoolResults, l->d->device, l->queries, 0, list->n_ticks,
                  list->n_ticks * sizeof *list->ticks, list->ticks, sizeof *list->ticks,
                  VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT);
}
