/* Buffers. One that can be mapped can be only one end of a copy, so host memory is the device's memory here. */
#include <string.h>

#include "device/webgpu/wg.h"

bool wg_buffer_new(dev_buffer *buffer, GError **error)
{
    wg_device *d = buffer->device->native;
    WGPUBufferDescriptor wanted = {.usage = WGPUBufferUsage_Storage | WGPUBufferUsage_Uniform |
                                            WGPUBufferUsage_CopySrc | WGPUBufferUsage_CopyDst |
                                            WGPUBufferUsage_QueryResolve,
                                   .size = buffer->capacity};
    *(WGPUBuffer *)buffer->native = d->wg.DeviceCreateBuffer(d->device, &wanted);
    return wg_check(d, ERROR_UNSUPPORTED, error);
}

void wg_buffer_free(dev_buffer *buffer)
{
    const wg_device *d = buffer->device->native;
    if (wg_handle(buffer))
        d->wg.BufferRelease(wg_handle(buffer));
}

/* wgpu holds a copy of all that is written until the next submission. */
bool wg_write(dev_span to, const void *from, GError **error)
{
    wg_device *d = to.buffer->device->native;
    d->wg.QueueWriteBuffer(d->queue, wg_handle(to.buffer), to.offset, from, to.bytes);
    return wg_submit(d, d->wg.DeviceCreateCommandEncoder(d->device, NULL), error);
}

static void on_mapped(WGPUMapAsyncStatus status, WGPUStringView message G_GNUC_UNUSED, void *mapped,
                      void *unused G_GNUC_UNUSED)
{
    *(bool *)mapped = status == WGPUMapAsyncStatus_Success;
}

bool wg_read(dev_span from, void *to, GError **error)
{
    wg_device *d = from.buffer->device->native;
    WGPUBufferDescriptor staging = {.usage = WGPUBufferUsage_MapRead | WGPUBufferUsage_CopyDst,
                                    .size = WEBGPU_TRANSFER_BYTES};
    if (!d->staging)
        d->staging = d->wg.DeviceCreateBuffer(d->device, &staging);
    WGPUCommandEncoder encoder = d->wg.DeviceCreateCommandEncoder(d->device, NULL);
    d->wg.CommandEncoderCopyBufferToBuffer(encoder, wg_handle(from.buffer), from.offset, d->staging, 0, from.bytes);
    if (!wg_submit(d, encoder, error))
        return false;
    bool mapped = false;
    d->wg.BufferMapAsync(d->staging, WGPUMapMode_Read, 0, from.bytes,
                         (WGPUBufferMapCallbackInfo){
                             .mode = WGPUCallbackMode_AllowSpontaneous, .callback = on_mapped, .userdata1 = &mapped});
    d->wg.DevicePoll(d->device, true, NULL);
    if (mapped) {
        memcpy(to, d->wg.BufferGetConstMappedRange(d->staging, 0, from.bytes), from.bytes);
        d->wg.BufferUnmap(d->staging);
    }
    if (!wg_check(d, ERROR_DEVICE, error))
        return false;
    return mapped || fail(error, ERROR_DEVICE, "a buffer cannot be mapped");
}
