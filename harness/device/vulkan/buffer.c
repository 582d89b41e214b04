/* Buffers, and the staging of reads and writes. */
#include <string.h>

#include "device/vulkan/vk.h"

enum { STAGING_MIN = 1 << 20, STAGING_MAX = 16 << 20 };

/* Vulkan orders memory types so that the first match has the fewest other properties. */
static int find_memory_type(const vk_device *d, uint32_t allowed, VkMemoryPropertyFlags wanted)
{
    for (uint32_t i = 0; i < d->about.memory.memoryTypeCount; i++)
        if (allowed >> i & 1 && (d->about.memory.memoryTypes[i].propertyFlags & wanted) == wanted)
            return (int)i;
    return -1;
}

static int choose_memory_type(const vk_device *d, uint32_t allowed, dev_memory memory)
{
    if (memory == DEV_MEMORY_LOCAL)
        return find_memory_type(d, allowed, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT);
    VkMemoryPropertyFlags mappable = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
    int cached = find_memory_type(d, allowed, mappable | VK_MEMORY_PROPERTY_HOST_CACHED_BIT);
    return cached >= 0 ? cached : find_memory_type(d, allowed, mappable);
}

static bool allocate(vk_device *d, vk_buffer *b, uint64_t bytes, dev_memory memory, GError **error)
{
    if (d->allocations >= d->about.properties.limits.maxMemoryAllocationCount)
        return fail(error, ERROR_UNSUPPORTED, "the driver allows only %u buffers", d->allocations);
    VkBufferUsageFlags bound = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT;
    VkBufferCreateInfo info = {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                               .size = bytes,
                               .usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT |
                                        (memory == DEV_MEMORY_LOCAL ? bound : 0)};
    if (!VK_TRY(&d->vk, error, CreateBuffer, d->device, &info, NULL, &b->buffer))
        return false;
    d->allocations++;
    VkMemoryRequirements needs;
    d->vk.GetBufferMemoryRequirements(d->device, b->buffer, &needs);
    int type = choose_memory_type(d, needs.memoryTypeBits, memory);
    if (type < 0)
        return fail(error, ERROR_DEVICE, "the driver has no memory type for a buffer");
    VkMemoryAllocateInfo request = {
        .sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, .allocationSize = needs.size, .memoryTypeIndex = type};
    return VK_TRY(&d->vk, error, AllocateMemory, d->device, &request, NULL, &b->memory) &&
           VK_TRY(&d->vk, error, BindBufferMemory, d->device, b->buffer, b->memory, 0) &&
           (memory == DEV_MEMORY_LOCAL ||
            VK_TRY(&d->vk, error, MapMemory, d->device, b->memory, 0, VK_WHOLE_SIZE, 0, &b->mapped));
}

void vk_buffer_release(vk_device *d, vk_buffer *buffer)
{
    d->allocations -= buffer->buffer != VK_NULL_HANDLE;
    d->vk.DestroyBuffer(d->device, buffer->buffer, NULL);
    d->vk.FreeMemory(d->device, buffer->memory, NULL);
    *buffer = (vk_buffer){0};
}

bool vk_buffer_new(dev_buffer *buffer, GError **error)
{
    return allocate(buffer->device->native, buffer->native, buffer->capacity, buffer->memory, error);
}

void vk_buffer_free(dev_buffer *buffer)
{
    vk_buffer_release(buffer->device->native, buffer->native);
}

static bool reserve_staging(vk_device *d, uint64_t bytes, GError **error)
{
    uint64_t wanted = bytes <= STAGING_MIN ? STAGING_MIN : STAGING_MAX;
    if (d->staging_bytes >= wanted)
        return true;
    vk_buffer_release(d, &d->staging);
    d->staging_bytes = allocate(d, &d->staging, wanted, DEV_MEMORY_HOST, error) ? wanted : 0;
    return d->staging_bytes;
}

static bool copy_now(vk_device *d, VkBuffer from, VkBuffer to, VkBufferCopy region, GError **error)
{
    if (!vk_commands_begin(d, d->transfer, error))
        return false;
    d->vk.CmdCopyBuffer(d->transfer, from, to, 1, &region);
    return vk_commands_end(d, d->transfer, error) && vk_commands_run(d, d->transfer, error);
}

bool vk_write(dev_span to, const void *from, GError **error)
{
    vk_device *d = to.buffer->device->native;
    const vk_buffer *b = to.buffer->native;
    if (b->mapped) {
        memcpy((char *)b->mapped + to.offset, from, to.bytes);
        return true;
    }
    if (!reserve_staging(d, to.bytes, error))
        return false;
    for (uint64_t done = 0; done < to.bytes; done += d->staging_bytes) {
        VkBufferCopy chunk = {.dstOffset = to.offset + done, .size = MIN(to.bytes - done, d->staging_bytes)};
        memcpy(d->staging.mapped, (const char *)from + done, chunk.size);
        if (!copy_now(d, d->staging.buffer, b->buffer, chunk, error))
            return false;
    }
    return true;
}

bool vk_read(dev_span from, void *to, GError **error)
{
    vk_device *d = from.buffer->device->native;
    const vk_buffer *b = from.buffer->native;
    if (b->mapped) {
        memcpy(to, (const char *)b->mapped + from.offset, from.bytes);
        return true;
    }
    if (!reserve_staging(d, from.bytes, error))
        return false;
    for (uint64_t done = 0; done < from.bytes; done += d->staging_bytes) {
        VkBufferCopy chunk = {.srcOffset = from.offset + done, .size = MIN(from.bytes - done, d->staging_bytes)};
        if (!copy_now(d, b->buffer, d->staging.buffer, chunk, error))
            return false;
        memcpy((char *)to + done, d->staging.mapped, chunk.size);
    }
    return true;
}
