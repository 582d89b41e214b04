/* The device, its queue and its errors. */
#include <string.h>

#include "device/webgpu/wg.h"

static bool enumerate(GArray *infos, GError **error)
{
    wg_instance wg = {0};
    bool ok = wg_instance_open(&wg, error);
    for (size_t i = 0; i < wg.n_adapters; i++) {
        dev_info info = wg_describe(&wg, wg.adapters[i]);
        g_array_append_val(infos, info);
    }
    wg_instance_close(&wg);
    return ok;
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

static void request_device(wg_device *d, WGPUAdapter adapter)
{
    WGPUFeatureName features[WEBGPU_MAX_FEATURES];
    WGPUNativeLimits native = {.chain.sType = (WGPUSType)WGPUSType_NativeLimits};
    WGPULimits limits = {.nextInChain = &native.chain};
    d->wg.AdapterGetLimits(adapter, &limits);
    WGPUDeviceDescriptor wanted = {
        .requiredFeatureCount = wg_features(&d->wg, adapter, features),
        .requiredFeatures = features,
        .requiredLimits = &limits,
        .deviceLostCallbackInfo = {.mode = WGPUCallbackMode_AllowSpontaneous, .callback = on_loss, .userdata1 = d},
        .uncapturedErrorCallbackInfo = {.callback = on_error, .userdata1 = d}};
    d->wg.AdapterRequestDevice(adapter, &wanted,
                               (WGPURequestDeviceCallbackInfo){
                                   .mode = WGPUCallbackMode_AllowSpontaneous, .callback = on_device, .userdata1 = d});
}

static bool open_device(dev_device *device, GError **error)
{
    wg_device *d = device->native;
    if (!wg_instance_open(&d->wg, error))
        return false;
    if (device->info.index >= d->wg.n_adapters)
        return fail(error, ERROR_NO_DEVICE, "the device is gone");
    request_device(d, d->wg.adapters[device->info.index]);
    if (!wg_check(d, ERROR_DEVICE, error))
        return false;
    d->queue = d->wg.DeviceGetQueue(d->device);
    return true;
}

static void close_device(dev_device *device)
{
    wg_device *d = device->native;
    if (d->staging)
        d->wg.BufferRelease(d->staging);
    if (d->queue)
        d->wg.QueueRelease(d->queue);
    if (d->device)
        d->wg.DeviceRelease(d->device);
    wg_instance_close(&d->wg);
    g_clear_error(&d->first_error);
}

bool wg_submit(wg_device *d, WGPUCommandEncoder encoder, GError **error)
{
    WGPUCommandBuffer commands = d->wg.CommandEncoderFinish(encoder, NULL);
    d->wg.CommandEncoderRelease(encoder);
    if (!d->first_error) { /* submitting invalid commands is a panic */
        d->wg.QueueSubmit(d->queue, 1, &commands);
        d->wg.DevicePoll(d->device, true, NULL);
    }
    d->wg.CommandBufferRelease(commands);
    return wg_check(d, ERROR_DEVICE, error);
}

const dev_backend dev_webgpu = {
    .device_size = sizeof(wg_device),
    .buffer_size = sizeof(WGPUBuffer),
    .pipeline_size = sizeof(wg_pipeline),
    .list_size = sizeof(wg_list),
    .transfer_bytes = WEBGPU_TRANSFER_BYTES,
    .enumerate = enumerate,
    .open = open_device,
    .close = close_device,
    .buffer_new = wg_buffer_new,
    .buffer_free = wg_buffer_free,
    .write = wg_write,
    .read = wg_read,
    .pipeline_finish = wg_pipeline_finish,
    .pipeline_free = wg_pipeline_free,
    .list_record = wg_list_record,
    .list_free = wg_list_free,
    .list_run = wg_list_run,
};
