/* Buffers, and the staging of reads and writes. */
#include <string.h>

#include "device/vulkan/vk.h"

enum { SMALL_STAGING_BYTES = 1 << 20 };

/* Vulkan orders memory types so that the first match has the fewest other properties. */
static int find_memory_type(const vk_device *d, uint32_t allowed, VkMemoryPropertyFlags wanted)
{
    for (uint32_t i = 0; i < d->memory.memoryTypeCount; i++)
        if (allowed >> i & 1 && (d->memory.memoryTypes[i].propertyFlags & wanted) == wanted)
            return (int)i;
    return -1;
}

/* A software device's memory is the host's, so staging would only cost a copy and a switch of threads. Under the
 * validation layer it is staged all the same, so that the layer sees the commands that a GPU gets. */
static bool is_mapped(const vk_device *d, dev_memory memory)
{
    return memory == DEV_MEMORY_HOST || (d->properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU && !d->messenger);
}

static int choose_memory_type(const vk_device *d, uint32_t allowed, dev_memory memory)
{
    VkMemoryPropertyFlags mappable = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
    VkMemoryPropertyFlags least = VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT, better = 0;
    if (is_mapped(d, memory)) {
        least = mappable;
        better = VK_MEMORY_PROPERTY_HOST_CACHED_BIT;
    } else if (memory == DEV_MEMORY_UPLOAD) {
        better = mappable;
    }
    int best = find_memory_type(d, allowed, least | better);
    return best >= 0 ? best : find_memory_type(d, allowed, least);
}

static void destroy_buffer(const dev_buffer *buffer)
{
    vk_device *d = buffer->device->native;
    const vk_buffer *b = buffer->native;
    d->allocations--;
    d->vk.DestroyBuffer(d->device, b->buffer, NULL);
    d->vk.FreeMemory(d->device, b->memory, NULL);
}

bool vk_buffer_new(dev_buffer *buffer, GError **error)
{
    vk_device *d = buffer->device->native;
    if (d->allocations >= d->properties.limits.maxMemoryAllocationCount)
        return fail(error, ERROR_UNSUPPORTED, "the driver allows only %u buffers", d->allocations);
    vk_buffer *b = DEV_NEW(&buffer->owner, vk_buffer, 1);
    buffer->native = b;
    DEV_OWN(&buffer->owner, buffer, destroy_buffer);
    d->allocations++;
    VkBufferUsageFlags bound = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT;
    VkBufferCreateInfo info = {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                               .size = buffer->capacity,
                               .usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT |
                                        (buffer->memory == DEV_MEMORY_HOST ? 0 : bound)};
    if (!VK_TRY(d, error, CreateBuffer, d->device, &info, NULL, &b->buffer))
        return false;
    VkMemoryRequirements needs;
    d->vk.GetBufferMemoryRequirements(d->device, b->buffer, &needs);
    int type = choose_memory_type(d, needs.memoryTypeBits, buffer->memory);
    if (type < 0)
        return fail(error, ERROR_DEVICE, "the driver has no memory type for a buffer");
    VkMemoryAllocateInfo request = {
        .sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, .allocationSize = needs.size, .memoryTypeIndex = type};
    if (!VK_TRY(d, error, AllocateMemory, d->device, &request, NULL, &b->memory))
        return false;
    if (!VK_TRY(d, error, BindBufferMemory, d->device, b->buffer, b->memory, 0))
        return false;
    bool takes_writes = buffer->memory == DEV_MEMORY_UPLOAD &&
                        d->memory.memoryTypes[type].propertyFlags & VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
    if (!takes_writes && !is_mapped(d, buffer->memory))
        return true;
    return VK_TRY(d, error, MapMemory, d->device, b->memory, 0, VK_WHOLE_SIZE, 0, &b->mapped);
}

/* The device's staging buffer, with room for so many bytes, or NULL. */
static const vk_buffer *staging_for(dev_device *device, uint64_t bytes, GError **error)
{
    dev_buffer *staging = &((vk_device *)device->native)->staging;
    if (staging->bytes >= bytes)
        return staging->native;
    dev_release(&staging->owner);
    uint64_t capacity = bytes <= SMALL_STAGING_BYTES ? SMALL_STAGING_BYTES : VULKAN_TRANSFER_BYTES;
    *staging = (dev_buffer){.device = device, .capacity = capacity, .memory = DEV_MEMORY_HOST};
    if (!vk_buffer_new(staging, error))
        return NULL;
    staging->bytes = capacity;
    return staging->native;
}

static bool copy_now(vk_device *d, VkBuffer from, VkBuffer to, VkBufferCopy region, GError **error)
{
    if (!vk_commands_begin(d, d->transfer, error))
        return false;
    d->vk.CmdCopyBuffer(d->transfer, from, to, 1, &region);
    if (!vk_commands_end(d, d->transfer, error))
        return false;
    return vk_commands_submit(d, d->transfer, d->fence, error) && vk_commands_wait(d, d->fence, error);
}

bool vk_write(dev_span to, const void *from, GError **error)
{
    const vk_buffer *b = to.buffer->native;
    if (b->mapped) {
        memcpy((char *)b->mapped + to.offset, from, to.bytes);
        return true;
    }
    const vk_buffer *staging = staging_for(to.buffer->device, to.bytes, error);
    if (!staging)
        return false;
    memcpy(staging->mapped, from, to.bytes);
    VkBufferCopy region = {.dstOffset = to.offset, .size = to.bytes};
    return copy_now(to.buffer->device->native, staging->buffer, b->buffer, region, error);
}

bool vk_read(dev_span from, void *to, GError **error)
{
    const vk_buffer *b = from.buffer->native;
    /* A GPU's own memory is very slow to read through a mapping. */
    if (is_mapped(from.buffer->device->native, from.buffer->memory)) {
        memcpy(to, (const char *)b->mapped + from.offset, from.bytes);
        return true;
    }
    const vk_buffer *staging = staging_for(from.buffer->device, from.bytes, error);
    VkBufferCopy region = {.srcOffset = from.offset, .size = from.bytes};
    if (!staging || !copy_now(from.buffer->device->native, b->buffer, staging->buffer, region, error))
        return false;
    memcpy(to, staging->mapped, from.bytes);
    return true;
}
