/* What the files of the OpenCL back end share. */
#pragma once

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include "device/backend.h"

/* clang-format off */
#define OPENCL_FUNCTIONS(X) \
    X(BuildProgram) X(CreateBuffer) X(CreateCommandQueue) X(CreateContext) X(CreateKernel) X(CreateProgramWithSource) \
    X(CreateSubBuffer) X(EnqueueCopyBuffer) X(EnqueueFillBuffer) X(EnqueueNDRangeKernel) X(EnqueueReadBuffer) \
    X(EnqueueWriteBuffer) X(Finish) X(GetDeviceIDs) X(GetDeviceInfo) X(GetEventProfilingInfo) X(GetKernelArgInfo) \
    X(GetKernelInfo) X(GetKernelWorkGroupInfo) X(GetPlatformIDs) X(GetPlatformInfo) X(GetProgramBuildInfo) \
    X(GetProgramInfo) X(ReleaseCommandQueue) X(ReleaseContext) X(ReleaseEvent) X(ReleaseKernel) X(ReleaseMemObject) \
    X(ReleaseProgram) X(SetKernelArg) X(WaitForEvents)
/* clang-format on */

typedef struct {
#define X(name) __typeof__(cl##name) *(name);
    OPENCL_FUNCTIONS(X)
#undef X
} ocl_functions;

typedef struct {
    ocl_functions cl;
    cl_device_id id;
    cl_context context;
    cl_command_queue queue; /* in order, so every command waits for the one before it */
} ocl_device;

typedef struct {
    cl_program program;
    cl_kernel kernel;
    cl_uint n_arguments;
    size_t local[3];
} ocl_pipeline;

typedef struct {
    GHashTable *views; /* from a dev_span to its sub-buffer */
} ocl_list;

static inline cl_mem ocl_handle(const dev_buffer *buffer)
{
    return *(cl_mem *)buffer->native;
}

/* device.c */
bool ocl_check(cl_int status, const char *call, GError **error);
#define OCL_TRY(d, error, function, ...) ocl_check((d)->cl.function(__VA_ARGS__), "cl" #function, error)

/* pipeline.c */
bool ocl_pipeline_compile(dev_pipeline *pipeline, const dev_program *program, GError **error);
bool ocl_pipeline_finish(dev_pipeline *pipeline, const dev_program *program, spirv_module *module, GError **error);
void ocl_pipeline_free(dev_pipeline *pipeline);

/* list.c */
bool ocl_list_record(dev_list *list, GError **error);
void ocl_list_free(dev_list *list);
bool ocl_list_run(dev_list *list, double *seconds, GError **error);
