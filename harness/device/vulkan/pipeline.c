/* Pipelines, and their cache on disk. */
#include "base/file.h"
#include "device/vulkan/vk.h"

/* Past this size the cache starts afresh, so that runs of mutants cannot make every later start slow. */
enum { CACHE_MAX_BYTES = 32 << 20 };
static const char CACHE_FOLDER[] = "pipelines";

static char *cache_key(const vk_description *about)
{
    const VkPhysicalDeviceProperties *p = &about->properties;
    g_autofree char *uuid = g_base64_encode(p->pipelineCacheUUID, VK_UUID_SIZE);
    return g_strdup_printf("vulkan %x %x %x %s %s %s", p->vendorID, p->deviceID, p->driverVersion, uuid,
                           about->info.name, about->info.driver_version);
}

/* NULL if there is none that the driver takes. */
static VkPipelineCache load_cache(const vk_device *d)
{
    g_autofree char *key = cache_key(&d->about);
    g_autoptr(GBytes) stored = file_cache_get(CACHE_FOLDER, key);
    if (!stored || g_bytes_get_size(stored) > CACHE_MAX_BYTES)
        return VK_NULL_HANDLE;
    VkPipelineCacheCreateInfo info = {.sType = VK_STRUCTURE_TYPE_PIPELINE_CACHE_CREATE_INFO,
                                      .initialDataSize = g_bytes_get_size(stored),
                                      .pInitialData = g_bytes_get_data(stored, NULL)};
    VkPipelineCache cache;
    return d->vk.CreatePipelineCache(d->device, &info, NULL, &cache) == VK_SUCCESS ? cache : VK_NULL_HANDLE;
}

static size_t cache_size(const vk_device *d)
{
    size_t size = 0;
    return d->vk.GetPipelineCacheData(d->device, d->cache, &size, NULL) == VK_SUCCESS ? size : 0;
}

bool vk_cache_open(vk_device *d, GError **error)
{
    d->cache = load_cache(d);
    d->cache_bytes = d->cache ? cache_size(d) : 0;
    VkPipelineCacheCreateInfo empty = {.sType = VK_STRUCTURE_TYPE_PIPELINE_CACHE_CREATE_INFO};
    return d->cache || VK_TRY(&d->vk, error, CreatePipelineCache, d->device, &empty, NULL, &d->cache);
}

/* Other processes may have stored their pipelines since this one started. */
static void store_cache(const vk_device *d)
{
    VkPipelineCache theirs = load_cache(d);
    if (theirs) {
        d->vk.MergePipelineCaches(d->device, d->cache, 1, &theirs);
        d->vk.DestroyPipelineCache(d->device, theirs, NULL);
    }
    size_t size = cache_size(d);
    g_autofree void *data = g_try_malloc(size);
    g_autofree char *key = cache_key(&d->about);
    if (data && d->vk.GetPipelineCacheData(d->device, d->cache, &size, data) == VK_SUCCESS)
        file_cache_put(CACHE_FOLDER, key, data, size);
}

void vk_cache_close(vk_device *d)
{
    if (d->cache && cache_size(d) > d->cache_bytes)
        store_cache(d);
    d->vk.DestroyPipelineCache(d->device, d->cache, NULL);
}

static bool create_layouts(vk_device *d, const dev_pipeline *pipeline, GError **error)
{
    vk_pipeline *p = pipeline->native;
    VkDescriptorSetLayoutBinding bindings[DEV_MAX_BINDINGS];
    VkDescriptorSetLayoutCreateInfo set = {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                                           .pBindings = bindings};
    for (size_t i = 0; i < pipeline->n_slots; i++)
        if (pipeline->slots[i] != DEV_SLOT_UNUSED)
            bindings[set.bindingCount++] = (VkDescriptorSetLayoutBinding){i, vk_descriptor_type(pipeline->slots[i]), 1,
                                                                          VK_SHADER_STAGE_COMPUTE_BIT};
    VkPushConstantRange push = {VK_SHADER_STAGE_COMPUTE_BIT, 0, dev_inline_params(pipeline)->bytes};
    VkPipelineLayoutCreateInfo layout = {.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                         .setLayoutCount = 1,
                                         .pSetLayouts = &p->set_layout,
                                         .pushConstantRangeCount = push.size > 0,
                                         .pPushConstantRanges = &push};
    if (!VK_TRY(&d->vk, error, CreateDescriptorSetLayout, d->device, &set, NULL, &p->set_layout))
        return false;
    return VK_TRY(&d->vk, error, CreatePipelineLayout, d->device, &layout, NULL, &p->layout);
}

static bool fills_subgroups(const vk_device *d, uint32_t width, uint32_t required_size)
{
    uint32_t size = required_size ? required_size : d->about.info.limits.subgroup_max;
    return d->about.features.size_control.computeFullSubgroups && size && width && width % size == 0;
}

static bool create_pipeline(vk_device *d, const dev_pipeline *pipeline, const dev_program *program,
                            const spirv_module *module, GError **error)
{
    vk_pipeline *p = pipeline->native;
    VkShaderModuleCreateInfo code = {
        .sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, .codeSize = 4 * module->count, .pCode = module->words};
    VkPipelineShaderStageRequiredSubgroupSizeCreateInfo size = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO,
        .requiredSubgroupSize = program->subgroup_size};
    VkComputePipelineCreateInfo info = {.sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
                                        .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                                                  .pNext = program->subgroup_size ? &size : NULL,
                                                  .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                                                  .pName = program->entry},
                                        .layout = p->layout};
    if (fills_subgroups(d, pipeline->interface.local[0], program->subgroup_size))
        info.stage.flags = VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT;
    bool ok = VK_TRY(&d->vk, error, CreateShaderModule, d->device, &code, NULL, &info.stage.module);
    if (ok)
        ok = VK_TRY(&d->vk, error, CreateComputePipelines, d->device, d->cache, 1, &info, NULL, &p->pipeline);
    d->vk.DestroyShaderModule(d->device, info.stage.module, NULL);
    return ok;
}

bool vk_pipeline_finish(dev_pipeline *pipeline, const dev_program *program, spirv_module *module, GError **error)
{
    vk_device *d = pipeline->device->native;
    const uint32_t *local = pipeline->interface.local;
    uint64_t invocations = (uint64_t)local[0] * local[1] * local[2];
    if (program->subgroup_size && invocations > (uint64_t)program->subgroup_size * d->about.workgroup_subgroups)
        return fail(error, ERROR_UNSUPPORTED, "a workgroup of %s holds at most %u subgroups", pipeline->device->info.id,
                    d->about.workgroup_subgroups);
    if (!create_layouts(d, pipeline, error))
        return false;
    return create_pipeline(d, pipeline, program, module, error);
}

void vk_pipeline_free(dev_pipeline *pipeline)
{
    const vk_device *d = pipeline->device->native;
    const vk_pipeline *p = pipeline->native;
    d->vk.DestroyPipeline(d->device, p->pipeline, NULL);
    d->vk.DestroyPipelineLayout(d->device, p->layout, NULL);
    d->vk.DestroyDescriptorSetLayout(d->device, p->set_layout, NULL);
}
