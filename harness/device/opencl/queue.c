/* Waiting until a driver has let go of the buffers of its commands. */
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

bool ocl_queue_drain(const ocl_device *d, cl_event gate, GError **error)
{
    if (!gate)
        return true;
    g_auto(dev_owner) owner = {0};
    DEV_OWN(&owner, gate, cl.ReleaseEvent);
    cl_event marker = NULL;
    bool marked = OCL_TRY(error, EnqueueMarkerWithWaitList, d->queue, 0, NULL, &marker);
    DEV_OWN(&owner, marker, cl.ReleaseEvent);
    bool opened = OCL_TRY(marked ? error : NULL, SetUserEventStatus, gate, CL_COMPLETE);
    return marked && opened && OCL_TRY(error, WaitForEvents, 1, &marker);
}
