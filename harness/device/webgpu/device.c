/* Adapters, devices and buffers. */
#include <string.h>

#include "base/library.h"
#include "device/webgpu/wg.h"

enum { TRANSFER_BYTES = 8 << 20, MOST_HELD_BYTES = 1 << 20, LEAST_HELD_BYTES = 16 << 10 };

static const struct {
    uint32_t name; /* a WGPUFeatureName or a WGPUNativeFeature */
    uint32_t gives;
} optional_features[] = {
    {WGPUFeatureName_ShaderF16, DEV_F16},
    {WGPUNativeFeature_ShaderF64, DEV_F64},
    {WGPUNativeFeature_ShaderInt64, DEV_INT64},
    {WGPUNativeFeature_TimestampQueryInsideEncoders, DEV_TIMESTAMPS},
    {WGPUFeatureName_TimestampQuery},
    {WGPUNativeFeature_PushConstants},
    {WGPUNativeFeature_Subgroup, DEV_SUBGROUPS},
};

wg_functions wgpu;

/* wgpu lists a GPU once for each API that reaches it, so it is given Vulkan alone. */
static bool load(dev_device *device, GError **error)
{
    void *library =
        library_open((const char *[]){"libwgpu_native.so", NULL}, "wgpu-native with ci/install-extras", error);
    if (!library_load(library, "wgpu", LIBRARY_NAMES(WEBGPU_FUNCTIONS), &wgpu, error))
        return false;
    wg_device *d = device->native;
    DEV_OWN(&device->owner, &d->first_error, g_clear_error);
    WGPUInstanceExtras extras = {.chain.sType = (WGPUSType)WGPUSType_InstanceExtras,
                                 .backends = WGPUInstanceBackend_Vulkan,
                                 .flags = WGPUInstanceFlag_DiscardHalLabels};
    WGPUInstance instance = wgpu.CreateInstance(&(WGPUInstanceDescriptor){.nextInChain = &extras.chain});
    DEV_OWN(&device->owner, instance, wgpu.InstanceRelease);
    device->n_candidates = instance ? wgpu.InstanceEnumerateAdapters(instance, NULL, NULL) : 0;
    if (!device->n_candidates)
        return true;
    d->candidates = DEV_NEW(&device->owner, WGPUAdapter, device->n_candidates);
    wgpu.InstanceEnumerateAdapters(instance, NULL, d->candidates);
    for (size_t i = 0; i < device->n_candidates; i++)
        DEV_OWN(&device->owner, d->candidates[i], wgpu.AdapterRelease);
    return true;
}

static dev_limits limits_of(WGPUAdapter adapter)
{
    WGPULimits l = {0};
    wgpu.AdapterGetLimits(adapter, &l);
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

static bool choose(dev_device *device, size_t candidate, dev_info *info)
{
    wg_device *d = device->native;
    d->adapter = d->candidates[candidate];
    info->limits = limits_of(d->adapter);
    for (size_t i = 0; i < G_N_ELEMENTS(optional_features); i++)
        if (wgpu.AdapterHasFeature(d->adapter, optional_features[i].name))
            info->features |= optional_features[i].gives;
    WGPUAdapterInfo about = {0};
    wgpu.AdapterGetInfo(d->adapter, &about);
    info->kind = about.adapterType == WGPUAdapterType_CPU           ? DEV_SOFTWARE
                 : about.adapterType == WGPUAdapterType_DiscreteGPU ? DEV_DISCRETE
                                                                    : DEV_INTEGRATED;
    g_snprintf(info->name, sizeof info->name, "%.*s", (int)about.device.length, about.device.data);
    g_snprintf(info->driver, sizeof info->driver, "wgpu on %.*s", (int)about.vendor.length, about.vendor.data);
    g_snprintf(info->driver_version, sizeof info->driver_version, "%.*s", (int)about.description.length,
               about.description.data);
    wgpu.AdapterInfoFreeMembers(about);
    return true;
}

/* wgpu puts a heading and the name of the call above the cause. */
static void note_error(wg_device *d, error_code code, WGPUStringView message)
{
    if (d->first_error)
        return;
    g_autofree char *text = g_strndup(message.data ? message.data : "", message.length);
    char *call = strstr(text, "In wgpu"), *cause = call ? strchr(call, '\n') : NULL;
    error_set(&d->first_error, code, "%s", g_strstrip(cause ? cause : text));
}

/* With these two set, wgpu reports errors in place of a panic. */

static void on_error(const WGPUDevice *device G_GNUC_UNUSED, WGPUErrorType type, WGPUStringView message, void *d,
                     void *unused G_GNUC_UNUSED)
{
    note_error(d,
               type == WGPUErrorType_Validation    ? ERROR_INPUT
               : type == WGPUErrorType_OutOfMemory ? ERROR_UNSUPPORTED
                                                   : ERROR_DEVICE,
               message);
}

static void on_loss(const WGPUDevice *device G_GNUC_UNUSED, WGPUDeviceLostReason reason G_GNUC_UNUSED,
                    WGPUStringView message, void *d, void *unused G_GNUC_UNUSED)
{
    note_error(d, ERROR_DEVICE, message);
}

bool wg_check(wg_device *d, error_code blame, GError **error)
{
    if (!d->first_error)
        return true;
    if (error_is(d->first_error, ERROR_INPUT))
        d->first_error->code = blame;
    g_propagate_error(error, g_steal_pointer(&d->first_error));
    return false;
}

static void on_device(WGPURequestDeviceStatus status, WGPUDevice device, WGPUStringView message, void *user,
                      void *unused G_GNUC_UNUSED)
{
    wg_device *d = user;
    d->device = device;
    if (status != WGPURequestDeviceStatus_Success)
        note_error(d, ERROR_DEVICE, message);
}

static void request_device(wg_device *d)
{
    WGPUFeatureName features[G_N_ELEMENTS(optional_features)];
    size_t n_features = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(optional_features); i++)
        if (wgpu.AdapterHasFeature(d->adapter, optional_features[i].name))
            features[n_features++] = optional_features[i].name;
    WGPUNativeLimits native = {.chain.sType = (WGPUSType)WGPUSType_NativeLimits};
    WGPULimits limits = {.nextInChain = &native.chain};
    wgpu.AdapterGetLimits(d->adapter, &limits);
    WGPUDeviceDescriptor wanted = {
        .requiredFeatureCount = n_features,
        .requiredFeatures = features,
        .requiredLimits = &limits,
        .deviceLostCallbackInfo = {.mode = WGPUCallbackMode_AllowSpontaneous, .callback = on_loss, .userdata1 = d},
        .uncapturedErrorCallbackInfo = {.callback = on_error, .userdata1 = d}};
    wgpu.AdapterRequestDevice(d->adapter, &wanted,
                              (WGPURequestDeviceCallbackInfo){
                                  .mode = WGPUCallbackMode_AllowSpontaneous, .callback = on_device, .userdata1 = d});
}

static bool open_device(dev_device *device, GError **error)
{
    wg_device *d = device->native;
    request_device(d);
    DEV_OWN(&device->owner, d->device, wgpu.DeviceRelease);
    if (!wg_check(d, ERROR_DEVICE, error))
        return false;
    d->queue = DEV_OWN(&device->owner, wgpu.DeviceGetQueue(d->device), wgpu.QueueRelease);
    device->seconds_per_tick = 1e-9 * wgpu.QueueGetTimestampPeriod(d->queue);
    return true;
}

bool wg_submit(wg_device *d, WGPUCommandEncoder encoder, GError **error)
{
    WGPUCommandBuffer commands = wgpu.CommandEncoderFinish(encoder, NULL);
    wgpu.CommandEncoderRelease(encoder);
    if (!d->first_error) { /* submitting invalid commands is a panic */
        wgpu.QueueSubmit(d->queue, 1, &commands);
        wgpu.DevicePoll(d->device, true, NULL);
        d->held_bytes = 0;
    }
    wgpu.CommandBufferRelease(commands);
    return wg_check(d, ERROR_DEVICE, error);
}

/* A buffer that can be mapped can be only one end of a copy, so host memory is the device's memory here. */
static bool buffer_new(dev_buffer *buffer, GError **error)
{
    wg_device *d = buffer->device->native;
    WGPUBufferDescriptor wanted = {.usage = WGPUBufferUsage_Storage | WGPUBufferUsage_Uniform |
                                            WGPUBufferUsage_CopySrc | WGPUBufferUsage_CopyDst |
                                            WGPUBufferUsage_QueryResolve,
                                   .size = buffer->capacity};
    buffer->native = DEV_OWN(&buffer->owner, wgpu.DeviceCreateBuffer(d->device, &wanted), wgpu.BufferRelease);
    return wg_check(d, ERROR_UNSUPPORTED, error);
}

/* wgpu holds a copy of all that is written until the next submission, which small writes leave to a run or a read. */
static bool write_span(dev_span to, const void *from, GError **error)
{
    wg_device *d = to.buffer->device->native;
    wgpu.QueueWriteBuffer(d->queue, to.buffer->native, to.offset, from, to.bytes);
    d->held_bytes += MAX(to.bytes, LEAST_HELD_BYTES);
    if (d->held_bytes < MOST_HELD_BYTES)
        return wg_check(d, ERROR_DEVICE, error);
    return wg_submit(d, wgpu.DeviceCreateCommandEncoder(d->device, NULL), error);
}

static void on_mapped(WGPUMapAsyncStatus status, WGPUStringView message G_GNUC_UNUSED, void *mapped,
                      void *unused G_GNUC_UNUSED)
{
    *(bool *)mapped = status == WGPUMapAsyncStatus_Success;
}

static bool read_span(dev_span from, void *to, GError **error)
{
    wg_device *d = from.buffer->device->native;
    WGPUBufferDescriptor staging = {.usage = WGPUBufferUsage_MapRead | WGPUBufferUsage_CopyDst, .size = TRANSFER_BYTES};
    if (!d->staging)
        d->staging =
            DEV_OWN(&from.buffer->device->owner, wgpu.DeviceCreateBuffer(d->device, &staging), wgpu.BufferRelease);
    WGPUCommandEncoder encoder = wgpu.DeviceCreateCommandEncoder(d->device, NULL);
    wgpu.CommandEncoderCopyBufferToBuffer(encoder, from.buffer->native, from.offset, d->staging, 0, from.bytes);
    if (!wg_submit(d, encoder, error))
        return false;
    bool mapped = false;
    wgpu.BufferMapAsync(d->staging, WGPUMapMode_Read, 0, from.bytes,
                        (WGPUBufferMapCallbackInfo){
                            .mode = WGPUCallbackMode_AllowSpontaneous, .callback = on_mapped, .userdata1 = &mapped});
    wgpu.DevicePoll(d->device, true, NULL);
    if (mapped) {
        memcpy(to, wgpu.BufferGetConstMappedRange(d->staging, 0, from.bytes), from.bytes);
        wgpu.BufferUnmap(d->staging);
    }
    if (!wg_check(d, ERROR_DEVICE, error))
        return false;
    return mapped || fail(error, ERROR_DEVICE, "a buffer cannot be mapped");
}

const dev_backend dev_webgpu = {
    .device_size = sizeof(wg_device),
    .pipeline_size = sizeof(wg_pipeline),
    .transfer_bytes = TRANSFER_BYTES,
    .no_device = "wgpu finds no Vulkan driver (install mesa-vulkan-drivers)",
    .load = load,
    .choose = choose,
    .open = open_device,
    .buffer_new = buffer_new,
    .write = write_span,
    .read = read_span,
    .pipeline_finish = wg_pipeline_finish,
    .list_bind = wg_list_bind,
    .list_run = wg_list_run,
};
