/* Images that lie over a span of a buffer. */
#include "device/opencl/ocl.h"

static cl_mem create(const ocl_device *d, cl_mem buffer, uint64_t bytes, dev_pixel pixel, cl_int *status)
{
    static const cl_channel_order orders[] = {[1] = CL_R, [2] = CL_RG, [4] = CL_RGBA};
    static const cl_channel_type types[DEV_PARAM_LOCAL_BYTES] = {
        [DEV_PARAM_U32] = CL_UNSIGNED_INT32, [DEV_PARAM_I32] = CL_SIGNED_INT32, [DEV_PARAM_F32] = CL_FLOAT,
        [DEV_PARAM_U16] = CL_UNSIGNED_INT16, [DEV_PARAM_I16] = CL_SIGNED_INT16, [DEV_PARAM_F16] = CL_HALF_FLOAT,
        [DEV_PARAM_U8] = CL_UNSIGNED_INT8,   [DEV_PARAM_I8] = CL_SIGNED_INT8};
    const cl_image_format format = {orders[pixel.channels], types[pixel.type]};
    const cl_image_desc image = {.image_type = CL_MEM_OBJECT_IMAGE1D_BUFFER,
                                 .image_width = bytes / pixel.channels / dev_param_bytes(pixel.type),
                                 .buffer = buffer};
    return cl.CreateImage(d->context, CL_MEM_READ_WRITE, &format, &image, NULL, status);
}

cl_mem ocl_image_new(dev_list *list, cl_mem view, uint64_t bytes, dev_pixel pixel, cl_mem *copy, GError **error)
{
    const ocl_device *d = list->device->native;
    cl_bool has_images = CL_FALSE;
    cl.GetDeviceInfo(d->id, CL_DEVICE_IMAGE_SUPPORT, sizeof has_images, &has_images, NULL);
    if (!has_images)
        return fail_null(error, ERROR_UNSUPPORTED, "the device has no images");
    cl_int status;
    cl_mem image = create(d, view, bytes, pixel, &status);
    if (status == CL_INVALID_MEM_OBJECT) {
        *copy = cl.CreateBuffer(d->context, CL_MEM_READ_WRITE, bytes, NULL, &status);
        DEV_OWN(&list->bindings_owner, *copy, cl.ReleaseMemObject);
        if (!ocl_check(status, "clCreateBuffer", error))
            return NULL;
        image = create(d, *copy, bytes, pixel, &status);
    }
    if (!ocl_check(status, "clCreateImage", error))
        return NULL;
    return DEV_OWN(&list->bindings_owner, image, cl.ReleaseMemObject);
}
