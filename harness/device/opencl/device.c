/* The ICD loader, devices and buffers. */
#include <dlfcn.h>
#include <string.h>

#include "base/library.h"
#include "device/opencl/ocl.h"

static const struct {
    cl_int status;
    error_code code;
    const char *text;
} failures[] = {
    {CL_MEM_OBJECT_ALLOCATION_FAILURE, ERROR_UNSUPPORTED, "out of device memory"},
    {CL_OUT_OF_HOST_MEMORY, ERROR_UNSUPPORTED, "out of host memory"},
    {CL_INVALID_BUFFER_SIZE, ERROR_UNSUPPORTED, "the buffer is too large"},
    {CL_INVALID_WORK_GROUP_SIZE, ERROR_UNSUPPORTED, "the driver refuses this size of workgroup"},
    {CL_INVALID_GLOBAL_WORK_SIZE, ERROR_UNSUPPORTED, "there are too many work-items"},
    {CL_OUT_OF_RESOURCES, ERROR_DEVICE, "the device is out of resources, or a kernel faulted"},
    {CL_INVALID_COMMAND_QUEUE, ERROR_DEVICE, "the device was lost"},
    {CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, ERROR_DEVICE, "a command failed on the device"},
    {CL_DEVICE_NOT_AVAILABLE, ERROR_NO_DEVICE, "the device is not available"},
};

bool ocl_check(cl_int status, const char *call, GError **error)
{
    if (status == CL_SUCCESS)
        return true;
    for (size_t i = 0; i < G_N_ELEMENTS(failures); i++)
        if (failures[i].status == status)
            return fail(error, failures[i].code, "%s: %s", call, failures[i].text);
    return fail(error, ERROR_DEVICE, "%s failed with OpenCL error %d", call, status);
}

static bool load(ocl_functions *cl, GError **error)
{
    /* The `oclgrind` command preloads its runtime in the loader's place. */
    void *library = dlsym(RTLD_DEFAULT, "clGetPlatformIDs")
                        ? dlopen(NULL, RTLD_NOW)
                        : library_open((const char *[]){"libOpenCL.so.1", NULL}, "ocl-icd-libopencl1", error);
#define X(name) &&library_symbol(library, "cl" #name, &cl->name, error)
    return library OPENCL_FUNCTIONS(X);
#undef X
}

static void query(const ocl_functions *cl, cl_device_id id, cl_device_info what, size_t size, void *value)
{
    cl->GetDeviceInfo(id, what, size, value, NULL);
}

/* For a value of 32 or 64 bits; 0 if the driver has none. */
static uint64_t query_number(const ocl_functions *cl, cl_device_id id, cl_device_info what)
{
    union {
        uint32_t narrow;
        uint64_t wide;
    } value = {.wide = 0};
    size_t size = 0;
    cl->GetDeviceInfo(id, what, sizeof value, &value, &size);
    return size == sizeof value.narrow ? value.narrow : value.wide;
}

static char *query_text(const ocl_functions *cl, cl_device_id id, cl_device_info what)
{
    size_t size = 0;
    cl->GetDeviceInfo(id, what, 0, NULL, &size);
    char *text = g_malloc0(size + 1);
    query(cl, id, what, size, text);
    return text;
}

/* Returns their count. */
static unsigned find_devices(const ocl_functions *cl, cl_device_id ids[DEV_MAX_DEVICES])
{
    cl_platform_id platforms[DEV_MAX_DEVICES];
    cl_uint n_platforms = 0, count = 0;
    if (cl->GetPlatformIDs(DEV_MAX_DEVICES, platforms, &n_platforms) != CL_SUCCESS)
        return 0;
    for (cl_uint p = 0; p < MIN(n_platforms, DEV_MAX_DEVICES); p++) {
        cl_device_id offered[DEV_MAX_DEVICES];
        cl_uint n_offered = 0;
        if (cl->GetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, DEV_MAX_DEVICES, offered, &n_offered) != CL_SUCCESS)
            continue;
        for (cl_uint i = 0; i < n_offered && count < DEV_MAX_DEVICES && i < DEV_MAX_DEVICES; i++)
            if (query_number(cl, offered[i], CL_DEVICE_AVAILABLE) &&
                query_number(cl, offered[i], CL_DEVICE_COMPILER_AVAILABLE))
                ids[count++] = offered[i];
    }
    return count;
}

static uint32_t features_of(const ocl_functions *cl, cl_device_id id)
{
    g_autofree char *extensions = query_text(cl, id, CL_DEVICE_EXTENSIONS);
    g_autofree char *profile = query_text(cl, id, CL_DEVICE_PROFILE);
    bool int64 = strcmp(profile, "FULL_PROFILE") == 0 || strstr(extensions, "cles_khr_int64");
    return DEV_INT8 | DEV_INT16 | DEV_STORAGE_8BIT | DEV_STORAGE_16BIT | (int64 ? DEV_INT64 : 0) |
           (strstr(extensions, "cl_khr_fp16") ? DEV_F16 : 0) | (strstr(extensions, "cl_khr_fp64") ? DEV_F64 : 0) |
           (strstr(extensions, "cl_khr_integer_dot_product") ? DEV_INTEGER_DOT : 0) |
           (query_number(cl, id, CL_DEVICE_PROFILING_TIMER_RESOLUTION) ? DEV_TIMESTAMPS : 0);
}

static dev_limits limits_of(const ocl_functions *cl, cl_device_id id)
{
    size_t local[16] = {0};
    query(cl, id, CL_DEVICE_MAX_WORK_ITEM_SIZES, sizeof local, local);
    uint64_t largest = query_number(cl, id, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
    return (dev_limits){.memory_bytes = query_number(cl, id, CL_DEVICE_GLOBAL_MEM_SIZE),
                        .buffer_bytes = largest,
                        .binding_bytes = largest,
                        .offset_alignment = query_number(cl, id, CL_DEVICE_MEM_BASE_ADDR_ALIGN) / 8,
                        .bindings = DEV_MAX_BINDINGS,
                        .groups = {INT32_MAX, INT32_MAX, INT32_MAX},
                        .local = {local[0], local[1], local[2]},
                        .local_total = query_number(cl, id, CL_DEVICE_MAX_WORK_GROUP_SIZE),
                        .shared_bytes = query_number(cl, id, CL_DEVICE_LOCAL_MEM_SIZE)};
}

static dev_info describe(const ocl_functions *cl, cl_device_id id)
{
    dev_info info = {.features = features_of(cl, id), .limits = limits_of(cl, id)};
    info.kind = query_number(cl, id, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU ? DEV_SOFTWARE
                : query_number(cl, id, CL_DEVICE_HOST_UNIFIED_MEMORY)     ? DEV_INTEGRATED
                                                                          : DEV_DISCRETE;
    g_autofree char *name = query_text(cl, id, CL_DEVICE_NAME), *version = query_text(cl, id, CL_DRIVER_VERSION);
    g_strlcpy(info.name, name, sizeof info.name);
    g_strlcpy(info.driver_version, version, sizeof info.driver_version);
    cl_platform_id platform = NULL;
    query(cl, id, CL_DEVICE_PLATFORM, sizeof platform, &platform);
    cl->GetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof info.driver - 1, info.driver, NULL);
    return info;
}

static bool enumerate(GArray *infos, GError **error)
{
    ocl_functions cl;
    if (!load(&cl, error))
        return false;
    cl_device_id ids[DEV_MAX_DEVICES];
    unsigned count = find_devices(&cl, ids);
    for (unsigned i = 0; i < count; i++) {
        dev_info info = describe(&cl, ids[i]);
        g_array_append_val(infos, info);
    }
    return count || fail(error, ERROR_NO_DEVICE, "there is no OpenCL driver with a device (install pocl-opencl-icd)");
}

static bool open_device(dev_device *device, GError **error)
{
    ocl_device *d = device->native;
    cl_device_id ids[DEV_MAX_DEVICES];
    if (!load(&d->cl, error))
        return false;
    if (device->info.index >= find_devices(&d->cl, ids))
        return fail(error, ERROR_NO_DEVICE, "the device is gone");
    d->id = ids[device->info.index];
    cl_int status;
    d->context = d->cl.CreateContext(NULL, 1, &d->id, NULL, NULL, &status);
    if (!ocl_check(status, "clCreateContext", error))
        return false;
    d->queue = d->cl.CreateCommandQueue(d->context, d->id, CL_QUEUE_PROFILING_ENABLE, &status);
    return ocl_check(status, "clCreateCommandQueue", error);
}

static void close_device(dev_device *device)
{
    const ocl_device *d = device->native;
    if (d->queue)
        d->cl.ReleaseCommandQueue(d->queue);
    if (d->context)
        d->cl.ReleaseContext(d->context);
}

static bool buffer_new(dev_buffer *buffer, GError **error)
{
    const ocl_device *d = buffer->device->native;
    cl_mem_flags flags = CL_MEM_READ_WRITE | (buffer->memory == DEV_MEMORY_HOST ? CL_MEM_ALLOC_HOST_PTR : 0);
    cl_int status;
    *(cl_mem *)buffer->native = d->cl.CreateBuffer(d->context, flags, buffer->capacity, NULL, &status);
    return ocl_check(status, "clCreateBuffer", error);
}

static void buffer_free(dev_buffer *buffer)
{
    const ocl_device *d = buffer->device->native;
    if (ocl_handle(buffer))
        d->cl.ReleaseMemObject(ocl_handle(buffer));
}

static bool write_span(dev_span to, const void *from, GError **error)
{
    const ocl_device *d = to.buffer->device->native;
    return OCL_TRY(d, error, EnqueueWriteBuffer, d->queue, ocl_handle(to.buffer), CL_TRUE, to.offset, to.bytes, from, 0,
                   NULL, NULL);
}

static bool read_span(dev_span from, void *to, GError **error)
{
    const ocl_device *d = from.buffer->device->native;
    return OCL_TRY(d, error, EnqueueReadBuffer, d->queue, ocl_handle(from.buffer), CL_TRUE, from.offset, from.bytes, to,
                   0, NULL, NULL);
}

const dev_backend dev_opencl = {
    .device_size = sizeof(ocl_device),
    .buffer_size = sizeof(cl_mem),
    .pipeline_size = sizeof(ocl_pipeline),
    .list_size = sizeof(ocl_list),
    .transfer_bytes = UINT64_MAX,
    .enumerate = enumerate,
    .open = open_device,
    .close = close_device,
    .buffer_new = buffer_new,
    .buffer_free = buffer_free,
    .write = write_span,
    .read = read_span,
    .pipeline_compile = ocl_pipeline_compile,
    .pipeline_finish = ocl_pipeline_finish,
    .pipeline_free = ocl_pipeline_free,
    .list_record = ocl_list_record,
    .list_free = ocl_list_free,
    .list_run = ocl_list_run,
};
