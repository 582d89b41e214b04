/* The library, its adapters, and what each can do. */
#include "base/library.h"
#include "device/webgpu/wg.h"

static const struct {
    uint32_t name; /* a WGPUFeatureName or a WGPUNativeFeature */
    uint32_t gives;
} optional_features[] = {
    {WGPUFeatureName_ShaderF16, DEV_F16},       {WGPUNativeFeature_ShaderF64, DEV_F64},
    {WGPUNativeFeature_ShaderInt64, DEV_INT64}, {WGPUNativeFeature_TimestampQueryInsideEncoders, DEV_TIMESTAMPS},
    {WGPUFeatureName_TimestampQuery},           {WGPUNativeFeature_PushConstants},
};
G_STATIC_ASSERT(G_N_ELEMENTS(optional_features) <= WEBGPU_MAX_FEATURES);

static bool load(wg_instance *wg, GError **error)
{
    void *library =
        library_open((const char *[]){"libwgpu_native.so", NULL}, "wgpu-native with ci/install-extras", error);
#define X(name) &&library_symbol(library, "wgpu" #name, &wg->name, error)
    return library WEBGPU_FUNCTIONS(X);
#undef X
}

/* wgpu lists a GPU once for each API that reaches it, so it is given Vulkan alone. */
bool wg_instance_open(wg_instance *wg, GError **error)
{
    if (!load(wg, error))
        return false;
    WGPUInstanceExtras extras = {.chain.sType = (WGPUSType)WGPUSType_InstanceExtras,
                                 .backends = WGPUInstanceBackend_Vulkan,
                                 .flags = WGPUInstanceFlag_DiscardHalLabels};
    wg->instance = wg->CreateInstance(&(WGPUInstanceDescriptor){.nextInChain = &extras.chain});
    wg->n_adapters = wg->instance ? wg->InstanceEnumerateAdapters(wg->instance, NULL, NULL) : 0;
    if (!wg->n_adapters)
        return fail(error, ERROR_NO_DEVICE, "wgpu finds no Vulkan driver (install mesa-vulkan-drivers)");
    wg->adapters = g_new0(WGPUAdapter, wg->n_adapters);
    wg->InstanceEnumerateAdapters(wg->instance, NULL, wg->adapters);
    return true;
}

void wg_instance_close(wg_instance *wg)
{
    for (size_t i = 0; i < wg->n_adapters; i++)
        wg->AdapterRelease(wg->adapters[i]);
    g_free(wg->adapters);
    if (wg->instance)
        wg->InstanceRelease(wg->instance);
}

size_t wg_features(const wg_instance *wg, WGPUAdapter adapter, WGPUFeatureName features[WEBGPU_MAX_FEATURES])
{
    size_t count = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(optional_features); i++)
        if (wg->AdapterHasFeature(adapter, optional_features[i].name))
            features[count++] = optional_features[i].name;
    return count;
}

static dev_limits limits_of(const wg_instance *wg, WGPUAdapter adapter)
{
    WGPULimits l = {0};
    wg->AdapterGetLimits(adapter, &l);
    uint32_t groups = l.maxComputeWorkgroupsPerDimension;
    return (dev_limits){.buffer_bytes = l.maxBufferSize,
                        .binding_bytes = l.maxStorageBufferBindingSize,
                        .offset_alignment = l.minStorageBufferOffsetAlignment,
                        .bindings = l.maxStorageBuffersPerShaderStage,
                        .groups = {groups, groups, groups},
                        .local = {l.maxComputeWorkgroupSizeX, l.maxComputeWorkgroupSizeY, l.maxComputeWorkgroupSizeZ},
                        .local_total = l.maxComputeInvocationsPerWorkgroup,
                        .shared_bytes = l.maxComputeWorkgroupStorageSize,
                        .spirv_version = SPIRV_1_3};
}

dev_info wg_describe(const wg_instance *wg, WGPUAdapter adapter)
{
    dev_info info = {.limits = limits_of(wg, adapter)};
    for (size_t i = 0; i < G_N_ELEMENTS(optional_features); i++)
        if (wg->AdapterHasFeature(adapter, optional_features[i].name))
            info.features |= optional_features[i].gives;
    WGPUAdapterInfo about = {0};
    wg->AdapterGetInfo(adapter, &about);
    info.kind = about.adapterType == WGPUAdapterType_CPU           ? DEV_SOFTWARE
                : about.adapterType == WGPUAdapterType_DiscreteGPU ? DEV_DISCRETE
                                                                   : DEV_INTEGRATED;
    g_snprintf(info.name, sizeof info.name, "%.*s", (int)about.device.length, about.device.data);
    g_snprintf(info.driver, sizeof info.driver, "wgpu on %.*s", (int)about.vendor.length, about.vendor.data);
    g_snprintf(info.driver_version, sizeof info.driver_version, "%.*s", (int)about.description.length,
               about.description.data);
    wg->AdapterInfoFreeMembers(about);
    return info;
}
