/* Buffers, and the staging of reads and writes. */
#include <string.h>

#include "device/vulkan/vk.h"

enum { SMALL_STAGING_BYTES = 1 << 20 };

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
    if (!VK_TRY(&d->vk, error, AllocateMemory, d->device, &request, NULL, &b->memory))
        return false;
    if (!VK_TRY(&d->vk, error, BindBufferMemory, d->device, b->buffer, b->memory, 0))
        return false;
    return memory == DEV_MEMORY_LOCAL ||
           VK_TRY(&d->vk, error, MapMemory, d->device, b->memory, 0, VK_WHOLE_SIZE, 0, &b->mapped);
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
    uint64_t wanted = bytes <= SMALL_STAGING_BYTES ? SMALL_STAGING_BYTES : VULKAN_TRANSFER_BYTES;
    if (d->staging_bytes >= wanted)
        return true;
    vk_buffer_release(d, &d->staging);
    bool ok = allocate(d, &d->staging, wanted, DEV_MEMORY_HOST, error);
    d->staging_bytes = ok ? wanted : 0;
    return ok;
}

static bool copy_now(vk_device *d, VkBuffer from, VkBuffer to, VkBufferCopy region, GError **error)
{
    if (!vk_commands_begin(d, d->transfer, error))
        return false;
    d->vk.CmdCopyBuffer(d->transfer, from, to, 1, &region);
    if (!vk_commands_end(d, d->transfer, error))
        return false;
    return vk_commands_run(d, d->transfer, error);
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
    memcpy(d->staging.mapped, from, to.bytes);
    return copy_now(d, d->staging.buffer, b->buffer, (VkBufferCopy){.dstOffset = to.offset, .size = to.bytes}, error);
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
    if (!copy_now(d, b->buffer, d->staging.buffer, (VkBufferCopy){.srcOffset = from.offset, .size = from.bytes}, error))
        return false;
    memcpy(to, d->staging.mapped, from.bytes);
    return true;
}
