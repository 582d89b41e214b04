/* What a physical device is, and what it can do. */
#include <string.h>

#include "device/vulkan/vk.h"

enum { LEAST_SUBGROUP_SIZE = 4 };

#define PORTABILITY_SUBSET "VK_KHR_portability_subset"
#define NEVER_CORE UINT32_MAX
#define FEATURES(member, type) offsetof(vk_features, member), VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_##type

static const struct {
    const char *extension;
    uint32_t core_since;
    size_t offset;
    VkStructureType type;
    uint32_t published; /* an older validation layer would call its use an error */
} optional_features[] = {
    {"VK_KHR_16bit_storage", VK_API_VERSION_1_1, FEATURES(storage16, 16BIT_STORAGE_FEATURES)},
    {"VK_KHR_8bit_storage", VK_API_VERSION_1_2, FEATURES(storage8, 8BIT_STORAGE_FEATURES)},
    {"VK_KHR_shader_float16_int8", VK_API_VERSION_1_2, FEATURES(small_types, SHADER_FLOAT16_INT8_FEATURES)},
    {"VK_KHR_shader_subgroup_extended_types", VK_API_VERSION_1_2,
     FEATURES(subgroup_types, SHADER_SUBGROUP_EXTENDED_TYPES_FEATURES)},
    {"VK_KHR_vulkan_memory_model", VK_API_VERSION_1_2, FEATURES(memory_model, VULKAN_MEMORY_MODEL_FEATURES)},
    {"VK_EXT_scalar_block_layout", VK_API_VERSION_1_2, FEATURES(scalar_layout, SCALAR_BLOCK_LAYOUT_FEATURES)},
    {"VK_KHR_uniform_buffer_standard_layout", VK_API_VERSION_1_2,
     FEATURES(uniform_layout, UNIFORM_BUFFER_STANDARD_LAYOUT_FEATURES)},
    {"VK_KHR_shader_atomic_int64", VK_API_VERSION_1_2, FEATURES(atomics64, SHADER_ATOMIC_INT64_FEATURES)},
    {"VK_EXT_subgroup_size_control", VK_API_VERSION_1_3, FEATURES(size_control, SUBGROUP_SIZE_CONTROL_FEATURES)},
    {"VK_KHR_shader_integer_dot_product", VK_API_VERSION_1_3,
     FEATURES(integer_dot, SHADER_INTEGER_DOT_PRODUCT_FEATURES)},
    {"VK_KHR_maintenance4", VK_API_VERSION_1_3, FEATURES(maintenance4, MAINTENANCE_4_FEATURES)},
    {"VK_KHR_zero_initialize_workgroup_memory", VK_API_VERSION_1_3,
     FEATURES(zeroed_shared, ZERO_INITIALIZE_WORKGROUP_MEMORY_FEATURES)},
    {"VK_KHR_pipeline_executable_properties", NEVER_CORE,
     FEATURES(executables, PIPELINE_EXECUTABLE_PROPERTIES_FEATURES_KHR)},
    {"VK_EXT_shader_atomic_float", NEVER_CORE, FEATURES(float_atomics, SHADER_ATOMIC_FLOAT_FEATURES_EXT)},
    {"VK_KHR_cooperative_matrix", NEVER_CORE, FEATURES(matrices, COOPERATIVE_MATRIX_FEATURES_KHR),
     VK_MAKE_API_VERSION(0, 1, 3, 255)},
};
G_STATIC_ASSERT(G_N_ELEMENTS(optional_features) < G_N_ELEMENTS(((vk_features *)NULL)->extensions));

static void chain(void *head, void *link, VkStructureType type)
{
    VkBaseOutStructure first, next = {.sType = type};
    memcpy(&first, head, sizeof first);
    next.pNext = first.pNext;
    first.pNext = link;
    memcpy(link, &next, sizeof next);
    memcpy(head, &first, sizeof first);
}

bool vk_has_extension(const VkExtensionProperties *extensions, uint32_t count, const char *name)
{
    for (uint32_t i = 0; i < count; i++)
        if (strcmp(extensions[i].extensionName, name) == 0)
            return true;
    return false;
}

static void query_features(vk_device *d)
{
    uint32_t count = 0;
    d->vk.EnumerateDeviceExtensionProperties(d->physical, NULL, &count, NULL);
    g_autofree VkExtensionProperties *extensions = g_new0(VkExtensionProperties, count);
    d->vk.EnumerateDeviceExtensionProperties(d->physical, NULL, &count, extensions);

    vk_features *f = &d->features;
    *f = (vk_features){.core.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2};
    for (size_t i = 0; i < G_N_ELEMENTS(optional_features); i++) {
        if (d->layer_version && d->layer_version < optional_features[i].published)
            continue;
        if (d->properties.apiVersion < optional_features[i].core_since) {
            if (!vk_has_extension(extensions, count, optional_features[i].extension))
                continue;
            f->extensions[f->n_extensions++] = optional_features[i].extension;
        }
        chain(&f->core, (char *)f + optional_features[i].offset, optional_features[i].type);
    }
    /* A driver that lists this must have it enabled. What it lets a driver leave out concerns graphics alone. */
    if (vk_has_extension(extensions, count, PORTABILITY_SUBSET))
        f->extensions[f->n_extensions++] = PORTABILITY_SUBSET;
    d->vk.GetPhysicalDeviceFeatures2(d->physical, &f->core);

    /* Bounds checks cost time on a GPU. On a CPU they keep a faulty kernel out of this process's memory. */
    VkPhysicalDeviceFeatures has = f->core.features;
    f->core.features = (VkPhysicalDeviceFeatures){
        .robustBufferAccess = has.robustBufferAccess && d->properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU,
        .shaderFloat64 = has.shaderFloat64,
        .shaderInt64 = has.shaderInt64,
        .shaderInt16 = has.shaderInt16};
    f->matrices.cooperativeMatrixRobustBufferAccess &= f->core.features.robustBufferAccess;
}

static uint32_t feature_bits(const vk_features *f)
{
    return (f->small_types.shaderFloat16 ? DEV_F16 : 0) | (f->core.features.shaderFloat64 ? DEV_F64 : 0) |
           (f->small_types.shaderInt8 ? DEV_INT8 : 0) | (f->core.features.shaderInt16 ? DEV_INT16 : 0) |
           (f->core.features.shaderInt64 ? DEV_INT64 : 0) |
           (f->storage8.storageBuffer8BitAccess ? DEV_STORAGE_8BIT : 0) |
           (f->storage16.storageBuffer16BitAccess ? DEV_STORAGE_16BIT : 0) |
           (f->integer_dot.shaderIntegerDotProduct ? DEV_INTEGER_DOT : 0) |
           (f->float_atomics.shaderBufferFloat32AtomicAdd ? DEV_FLOAT_ATOMICS : 0);
}

typedef struct {
    VkPhysicalDeviceProperties2 core;
    VkPhysicalDeviceSubgroupProperties subgroups;
    VkPhysicalDeviceMaintenance3Properties allocation;
    VkPhysicalDeviceDriverProperties driver;
    VkPhysicalDeviceSubgroupSizeControlProperties sizes;
    VkPhysicalDeviceMaintenance4Properties buffers;
} more_properties;

static void query_properties(const vk_device *d, more_properties *more)
{
    *more = (more_properties){.core.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2,
                              .buffers.maxBufferSize = UINT64_MAX};
    chain(more, &more->subgroups, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES);
    chain(more, &more->allocation, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_3_PROPERTIES);
    if (d->properties.apiVersion >= VK_API_VERSION_1_2)
        chain(more, &more->driver, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES);
    if (d->features.size_control.subgroupSizeControl)
        chain(more, &more->sizes, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_PROPERTIES);
    if (d->features.maintenance4.maintenance4)
        chain(more, &more->buffers, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_4_PROPERTIES);
    d->vk.GetPhysicalDeviceProperties2(d->physical, &more->core);
}

static void describe_subgroups(dev_info *info, const more_properties *more)
{
    const VkSubgroupFeatureFlags needed = VK_SUBGROUP_FEATURE_BASIC_BIT | VK_SUBGROUP_FEATURE_VOTE_BIT |
                                          VK_SUBGROUP_FEATURE_BALLOT_BIT | VK_SUBGROUP_FEATURE_ARITHMETIC_BIT |
                                          VK_SUBGROUP_FEATURE_SHUFFLE_BIT;
    if ((more->subgroups.supportedOperations & needed) != needed ||
        more->subgroups.subgroupSize < LEAST_SUBGROUP_SIZE ||
        !(more->subgroups.supportedStages & VK_SHADER_STAGE_COMPUTE_BIT))
        return;
    info->features |= DEV_SUBGROUPS;
    if (more->subgroups.supportedOperations & VK_SUBGROUP_FEATURE_CLUSTERED_BIT)
        info->features |= DEV_SUBGROUP_CLUSTERS;
    if (more->sizes.requiredSubgroupSizeStages & VK_SHADER_STAGE_COMPUTE_BIT)
        info->features |= DEV_SUBGROUP_SIZE_CONTROL;
    uint32_t size = more->subgroups.subgroupSize;
    info->limits.subgroup_size = size;
    info->limits.subgroup_min =
        more->sizes.minSubgroupSize ? MAX(more->sizes.minSubgroupSize, LEAST_SUBGROUP_SIZE) : size;
    info->limits.subgroup_max = more->sizes.maxSubgroupSize ? more->sizes.maxSubgroupSize : size;
}

static dev_limits limits_of(const vk_device *d, const more_properties *more)
{
    const VkPhysicalDeviceLimits *l = &d->properties.limits;
    uint32_t version = d->properties.apiVersion;
    dev_limits limits = {.binding_bytes = l->maxStorageBufferRange,
                         .offset_alignment = l->minStorageBufferOffsetAlignment,
                         .bindings = l->maxPerStageDescriptorStorageBuffers,
                         .local_total = l->maxComputeWorkGroupInvocations,
                         .shared_bytes = l->maxComputeSharedMemorySize,
                         .push_bytes = l->maxPushConstantsSize,
                         .workgroup_subgroups = more->sizes.maxComputeWorkgroupSubgroups,
                         .spirv_version = version >= VK_API_VERSION_1_3   ? SPIRV_1_6
                                          : version >= VK_API_VERSION_1_2 ? SPIRV_1_5
                                                                          : SPIRV_1_3};
    memcpy(limits.groups, l->maxComputeWorkGroupCount, sizeof limits.groups);
    memcpy(limits.local, l->maxComputeWorkGroupSize, sizeof limits.local);
    for (uint32_t i = 0; i < d->memory.memoryHeapCount; i++)
        if (d->memory.memoryHeaps[i].flags & VK_MEMORY_HEAP_DEVICE_LOCAL_BIT)
            limits.memory_bytes = MAX(limits.memory_bytes, d->memory.memoryHeaps[i].size);
    limits.buffer_bytes = MIN(more->allocation.maxMemoryAllocationSize, more->buffers.maxBufferSize);
    vk_describe_matrices(d, &limits);
    return limits;
}

static void describe_names(dev_info *info, const VkPhysicalDeviceProperties *properties,
                           const VkPhysicalDeviceDriverProperties *driver)
{
    g_strlcpy(info->name, properties->deviceName, sizeof info->name);
    if (*driver->driverName)
        g_strlcpy(info->driver, driver->driverName, sizeof info->driver);
    else
        g_snprintf(info->driver, sizeof info->driver, "vendor 0x%04x", properties->vendorID);
    if (*driver->driverInfo)
        g_strlcpy(info->driver_version, driver->driverInfo, sizeof info->driver_version);
    else
        g_snprintf(info->driver_version, sizeof info->driver_version, "0x%08x", properties->driverVersion);
}

static bool find_queue(vk_device *d, unsigned *timestamp_bits)
{
    VkQueueFamilyProperties families[32];
    uint32_t count = G_N_ELEMENTS(families);
    d->vk.GetPhysicalDeviceQueueFamilyProperties(d->physical, &count, families);
    for (d->family = 0; d->family < count; d->family++)
        if (families[d->family].queueFlags & VK_QUEUE_COMPUTE_BIT) {
            *timestamp_bits = families[d->family].timestampValidBits;
            return true;
        }
    return false;
}

bool vk_choose(dev_device *device, size_t candidate, dev_info *info)
{
    vk_device *d = device->native;
    d->physical = d->candidates[candidate];
    d->vk.GetPhysicalDeviceProperties(d->physical, &d->properties);
    if (d->properties.apiVersion < VK_API_VERSION_1_1 || !find_queue(d, &device->timestamp_bits))
        return false;
    info->validated = d->messenger != VK_NULL_HANDLE;
    device->seconds_per_tick = 1e-9 * d->properties.limits.timestampPeriod;
    d->vk.GetPhysicalDeviceMemoryProperties(d->physical, &d->memory);
    query_features(d);
    more_properties more;
    query_properties(d, &more);
    d->subgroup_size = more.subgroups.subgroupSize;
    d->widest_subgroup = more.sizes.maxSubgroupSize;

    VkPhysicalDeviceType type = d->properties.deviceType;
    info->kind = type == VK_PHYSICAL_DEVICE_TYPE_CPU            ? DEV_SOFTWARE
                 : type == VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU ? DEV_DISCRETE
                                                                : DEV_INTEGRATED;
    info->limits = limits_of(d, &more);
    info->features = feature_bits(&d->features) | (info->limits.matrix[0] ? DEV_COOPERATIVE_MATRIX : 0) |
                     (device->timestamp_bits ? DEV_TIMESTAMPS : 0);
    describe_subgroups(info, &more);
    describe_names(info, &d->properties, &more.driver);
    return true;
}
