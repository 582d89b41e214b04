/* Waiting until commands are done, and the driver has let go of their buffers. */
#include "device/opencl/ocl.h"

bool ocl_queue_hold(const ocl_device *d, cl_event *gate, GError **error)
{
    *gate = NULL;
    if (!d->lets_go_late)
        return true;
    cl_int status;
    *gate = cl.CreateUserEvent(d->context, &status);
    if (!ocl_check(status, "clCreateUserEvent", error))
        return false;
    if (OCL_TRY(error, EnqueueBarrierWithWaitList, d->queue, 1, gate, NULL))
        return true;
    cl.ReleaseEvent(g_steal_pointer(gate));
    return false;
}

static bool open_gate(const ocl_device *d, cl_event gate, GError **error)
{
    bool marked = OCL_TRY(error, EnqueueMarkerWithWaitList, d->queue, 0, NULL, NULL);
    bool opened = OCL_TRY(marked ? error : NULL, SetUserEventStatus, gate, CL_COMPLETE);
    cl.ReleaseEvent(gate);
    return marked && opened;
}

bool ocl_queue_finish(const ocl_device *d, cl_event gate, const cl_event *events, size_t count, GError **error)
{
    bool opened = !gate || open_gate(d, gate, error);
    if (!OCL_TRY(opened ? error : NULL, Finish, d->queue) || !opened)
        return false;
    /* clFinish() may succeed after a command has failed. */
    for (size_t i = 0; i < count; i++)
        if (events[i] && !OCL_TRY(error, WaitForEvents, 1, &events[i]))
            return false;
    return true;
}
