/* Builds a kernel, and holds its arguments and its workgroup against the program's. */
#include <string.h>

#include "device/opencl/ocl.h"

/* Nothing here loosens the arithmetic. Without -w, compilers print a count of their warnings. */
static const char BUILD_OPTIONS[] = "-cl-kernel-arg-info -w";

static bool build(const ocl_device *d, ocl_pipeline *p, const dev_program *program, GError **error)
{
    const char *text = program->data;
    cl_int status;
    p->program = d->cl.CreateProgramWithSource(d->context, 1, &text, &program->size, &status);
    if (!ocl_check(status, "clCreateProgramWithSource", error))
        return false;
    status = d->cl.BuildProgram(p->program, 1, &d->id, BUILD_OPTIONS, NULL, NULL);
    if (status != CL_BUILD_PROGRAM_FAILURE)
        return ocl_check(status, "clBuildProgram", error);
    size_t size = 0;
    d->cl.GetProgramBuildInfo(p->program, d->id, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    g_autofree char *log = g_malloc0(size + 1);
    d->cl.GetProgramBuildInfo(p->program, d->id, CL_PROGRAM_BUILD_LOG, size, log, NULL);
    return fail(error, ERROR_INPUT, "%s", *g_strstrip(log) ? log : "the compiler rejects it, and gives no reason");
}

static bool create_kernel(const ocl_device *d, ocl_pipeline *p, const char *entry, GError **error)
{
    cl_int status;
    p->kernel = d->cl.CreateKernel(p->program, entry, &status);
    if (status == CL_INVALID_KERNEL_NAME)
        return fail(error, ERROR_INPUT, "there is no kernel named '%s'", entry);
    return ocl_check(status, "clCreateKernel", error);
}

/* The size of a built-in type, or 0: a typedef's name says nothing. */
static uint32_t size_of_type(const char *type)
{
    static const struct {
        const char *name;
        uint32_t size;
    } scalars[] = {{"char", 1}, {"short", 2}, {"half", 2}, {"int", 4}, {"float", 4}, {"long", 8}, {"double", 8}};
    const char *name = *type == 'u' ? type + 1 : type;
    for (size_t i = 0; i < G_N_ELEMENTS(scalars); i++) {
        if (!g_str_has_prefix(name, scalars[i].name))
            continue;
        const char *digits = name + strlen(scalars[i].name);
        uint64_t width = 1;
        if (!*digits || g_ascii_string_to_unsigned(digits, 10, 2, 16, &width, NULL))
            return scalars[i].size * (width == 3 ? 4 : width);
    }
    return 0;
}

static bool check_argument(const ocl_device *d, cl_kernel kernel, cl_uint index, const dev_param *param, GError **error)
{
    cl_kernel_arg_address_qualifier space;
    char name[256] = "", type[256] = "";
    if (d->cl.GetKernelArgInfo(kernel, index, CL_KERNEL_ARG_ADDRESS_QUALIFIER, sizeof space, &space, NULL) !=
        CL_SUCCESS)
        return true; /* a driver need not keep these facts */
    d->cl.GetKernelArgInfo(kernel, index, CL_KERNEL_ARG_NAME, sizeof name - 1, name, NULL);
    d->cl.GetKernelArgInfo(kernel, index, CL_KERNEL_ARG_TYPE_NAME, sizeof type - 1, type, NULL);
    if (space == CL_KERNEL_ARG_ADDRESS_LOCAL)
        return fail(error, ERROR_INPUT, "argument %u (%s %s) is local memory: declare it in the kernel's body", index,
                    type, name);
    if (!param)
        return space != CL_KERNEL_ARG_ADDRESS_PRIVATE ||
               fail(error, ERROR_INPUT, "argument %u (%s %s) is given a buffer", index, type, name);
    static const uint8_t zeros[DEV_PARAMS_BYTES];
    uint32_t size = size_of_type(type);
    bool fits = space == CL_KERNEL_ARG_ADDRESS_PRIVATE && (!size || size == param->size) &&
                d->cl.SetKernelArg(kernel, index, param->size, zeros) == CL_SUCCESS;
    return fits ||
           fail(error, ERROR_INPUT, "argument %u (%s %s) is given a %u-bit param", index, type, name, 8 * param->size);
}

static bool check_arguments(const ocl_device *d, const dev_pipeline *pipeline, GError **error)
{
    const ocl_pipeline *p = pipeline->native;
    const dev_params *params = dev_inline_params(pipeline);
    cl_uint count = 0;
    if (!OCL_TRY(d, error, GetKernelInfo, p->kernel, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL))
        return false;
    if (count != pipeline->n_slots + params->count)
        return fail(error, ERROR_INPUT, "the kernel takes %u arguments, and is given %zu buffers and %zu params", count,
                    pipeline->n_slots, params->count);
    for (cl_uint i = 0; i < count; i++)
        if (!check_argument(d, p->kernel, i, i < pipeline->n_slots ? NULL : &params->at[i - pipeline->n_slots], error))
            return false;
    return true;
}

static bool check_workgroup(const ocl_device *d, const dev_pipeline *pipeline, GError **error)
{
    const ocl_pipeline *p = pipeline->native;
    size_t required[3] = {0};
    cl_ulong shared = 0;
    d->cl.GetKernelWorkGroupInfo(p->kernel, d->id, CL_KERNEL_COMPILE_WORK_GROUP_SIZE, sizeof required, required, NULL);
    d->cl.GetKernelWorkGroupInfo(p->kernel, d->id, CL_KERNEL_LOCAL_MEM_SIZE, sizeof shared, &shared, NULL);
    if (required[0] && memcmp(required, p->local, sizeof required) != 0)
        return fail(error, ERROR_INPUT,
                    "the kernel requires a workgroup of %zu x %zu x %zu, and is given %zu x %zu x %zu", required[0],
                    required[1], required[2], p->local[0], p->local[1], p->local[2]);
    return dev_check_shared(&pipeline->device->info, shared, error);
}

bool ocl_pipeline_new(dev_pipeline *pipeline, const dev_program *program, spirv_module *module G_GNUC_UNUSED,
                      GError **error)
{
    const ocl_device *d = pipeline->device->native;
    ocl_pipeline *p = pipeline->native;
    for (int axis = 0; axis < 3; axis++)
        p->local[axis] = program->local[axis];
    return build(d, p, program, error) && create_kernel(d, p, program->entry, error) &&
           check_arguments(d, pipeline, error) && check_workgroup(d, pipeline, error);
}

void ocl_pipeline_free(dev_pipeline *pipeline)
{
    const ocl_device *d = pipeline->device->native;
    const ocl_pipeline *p = pipeline->native;
    if (p->kernel)
        d->cl.ReleaseKernel(p->kernel);
    if (p->program)
        d->cl.ReleaseProgram(p->program);
}
