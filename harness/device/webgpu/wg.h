/* What the files of the WebGPU back end share. wgpu-native calls every callback before the call that takes it, or the
 * next wgpuDevicePoll(), returns. */
#pragma once

#include <wgpu.h>

#include "device/backend.h"

/* clang-format off */
#define WEBGPU_FUNCTIONS(X) \
    X(AdapterGetInfo) X(AdapterGetLimits) X(AdapterHasFeature) X(AdapterInfoFreeMembers) X(AdapterRelease) \
    X(AdapterRequestDevice) X(BindGroupLayoutRelease) X(BindGroupRelease) X(BufferGetConstMappedRange) \
    X(BufferMapAsync) X(BufferRelease) X(BufferUnmap) X(CommandBufferRelease) X(CommandEncoderBeginComputePass) \
    X(CommandEncoderClearBuffer) X(CommandEncoderCopyBufferToBuffer) X(CommandEncoderFinish) X(CommandEncoderRelease) \
    X(CommandEncoderResolveQuerySet) X(CommandEncoderWriteTimestamp) X(ComputePassEncoderDispatchWorkgroups) \
    X(ComputePassEncoderEnd) X(ComputePassEncoderRelease) X(ComputePassEncoderSetBindGroup) \
    X(ComputePassEncoderSetPipeline) X(ComputePassEncoderSetPushConstants) X(ComputePipelineRelease) \
    X(CreateInstance) X(DeviceCreateBindGroup) X(DeviceCreateBindGroupLayout) X(DeviceCreateBuffer) \
    X(DeviceCreateCommandEncoder) X(DeviceCreateComputePipeline) X(DeviceCreatePipelineLayout) \
    X(DeviceCreateQuerySet) X(DeviceCreateShaderModule) X(DeviceGetQueue) X(DevicePoll) X(DeviceRelease) \
    X(InstanceEnumerateAdapters) X(InstanceRelease) X(PipelineLayoutRelease) X(QuerySetRelease) \
    X(QueueGetTimestampPeriod) X(QueueRelease) X(QueueSubmit) X(QueueWriteBuffer) X(ShaderModuleRelease)
/* clang-format on */

typedef struct {
#define X(name) __typeof__(wgpu##name) *(name);
    WEBGPU_FUNCTIONS(X)
#undef X
    WGPUInstance instance;
    WGPUAdapter *adapters;
    size_t n_adapters;
} wg_instance;

typedef struct {
    wg_instance wg;
    WGPUDevice device;
    WGPUQueue queue;
    WGPUBuffer staging;
    GError *first_error; /* the first error since the last wg_check() */
} wg_device;

enum { WEBGPU_MAX_ENTRIES = 2 * DEV_MAX_BINDINGS };

typedef struct {
    uint32_t binding, slot; /* a buffer that is declared twice has two bindings */
    WGPUBufferBindingType type;
} wg_entry;

typedef struct {
    WGPUBindGroupLayout layout;
    WGPUComputePipeline pipeline;
    wg_entry entries[WEBGPU_MAX_ENTRIES];
    size_t n_entries;
} wg_pipeline;

typedef struct {
    WGPUBindGroup group;
    dev_buffer *temporaries[DEV_MAX_BINDINGS]; /* by span: a copy to use in its place, made just before the command */
} wg_command;

typedef struct {
    wg_command *commands;
    WGPUQuerySet *queries;
    dev_buffer *ticks;
} wg_list;

static inline WGPUBuffer wg_handle(const dev_buffer *buffer)
{
    return *(WGPUBuffer *)buffer->native;
}

/* adapter.c */
bool wg_instance_open(wg_instance *wg, GError **error);
void wg_instance_close(wg_instance *wg);
dev_info wg_describe(const wg_instance *wg, WGPUAdapter adapter);

/* Stores the adapter's features that are to be enabled, and returns their count. */
enum { WEBGPU_MAX_FEATURES = 8 };
size_t wg_features(const wg_instance *wg, WGPUAdapter adapter, WGPUFeatureName features[WEBGPU_MAX_FEATURES]);

/* device.c: fails if any call since the last check has. What WebGPU calls a validation error gets the code `blame`. */
bool wg_check(wg_device *d, error_code blame, GError **error);

/* Submits the encoder's commands, releases it, and waits. */
bool wg_submit(wg_device *d, WGPUCommandEncoder encoder, GError **error);

/* buffer.c */
enum { WEBGPU_TRANSFER_BYTES = 8 << 20 };
bool wg_buffer_new(dev_buffer *buffer, GError **error);
void wg_buffer_free(dev_buffer *buffer);
bool wg_write(dev_span to, const void *from, GError **error);
bool wg_read(dev_span from, void *to, GError **error);

/* pipeline.c */
bool wg_pipeline_finish(dev_pipeline *pipeline, const dev_program *program, spirv_module *module, GError **error);
void wg_pipeline_free(dev_pipeline *pipeline);

/* list.c */
bool wg_list_record(dev_list *list, GError **error);
void wg_list_free(dev_list *list);
bool wg_list_run(dev_list *list, double *seconds, GError **error);
