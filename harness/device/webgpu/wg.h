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
} wg_functions;
extern wg_functions wgpu;

typedef struct {
    WGPUAdapter *candidates, adapter;
    WGPUDevice device;
    WGPUQueue queue;
    WGPUBuffer staging;
    uint64_t held_bytes; /* written since the last submission */
    GError *first_error; /* the first error since the last wg_check() */
} wg_device;

enum { WEBGPU_MAX_ENTRIES = 2 * DEV_MAX_BINDINGS };

typedef struct {
    WGPUBindGroupLayout layout;
    WGPUComputePipeline pipeline;
    WGPUBindGroupLayoutEntry entries[WEBGPU_MAX_ENTRIES]; /* a buffer that is declared twice has two */
    uint32_t slots[WEBGPU_MAX_ENTRIES];                   /* whose span each entry gets */
    size_t n_entries;
} wg_pipeline;

/* device.c: fails if any call since the last check has. What WebGPU calls a validation error gets the code `blame`. */
bool wg_check(wg_device *d, error_code blame, GError **error);

/* Submits the encoder's commands, releases it, and waits. */
bool wg_submit(wg_device *d, WGPUCommandEncoder encoder, GError **error);

/* pipeline.c */
bool wg_pipeline_finish(dev_pipeline *pipeline, spirv_module *module, GError **error);

/* list.c */
bool wg_list_bind(dev_list *list, GError **error);
bool wg_list_run(dev_list *list, bool timed, GError **error);
