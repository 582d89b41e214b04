#include "cuda_streams.h"

#include "base/library.h"
#include "device/cuda/api.h"

#define FUNCTIONS(F) F(CtxGetCurrent) F(CtxSetCurrent) F(CtxSynchronize) F(EventCreate) F(EventRecord) F(LaunchHostFunc)
#define POINTER(name) __typeof__(cu##name) *(name);

static struct {
    FUNCTIONS(POINTER)
} cu;

static struct {
    POINTER(CtxWaitEvent)
} newer_cu;

/* A worker has one device. The driver's thread shares all that follows `lock`. */
static struct {
    CUcontext context;
    CUevent opened;
    bool holds_all;
    GMutex lock;
    GCond opening;
    bool is_open;
    gint64 deadline;
    workload_time opened_at;
} gate;

static bool find_context(GError **error)
{
    void *driver = library_open((const char *const[]){"libcuda.so.1", NULL}, "NVIDIA's driver", error);
    if (!driver || !library_load(driver, "cu", LIBRARY_NAMES(FUNCTIONS), &cu, error))
        return false;
    library_load(driver, "cu", (const char *const[]){"CtxWaitEvent", NULL}, &newer_cu, NULL);
    if (cu.EventCreate(&gate.opened, CU_EVENT_DISABLE_TIMING) != CUDA_SUCCESS ||
        cu.CtxGetCurrent(&gate.context) != CUDA_SUCCESS)
        return fail(error, ERROR_DEVICE, "torch has left this thread no CUDA context");
    return true;
}

/* The driver calls this in a thread of its own, and the stream goes on when it returns. */
static void keep_closed(void *data G_GNUC_UNUSED)
{
    g_mutex_lock(&gate.lock);
    bool has_time = true;
    while (!gate.is_open && has_time)
        has_time = g_cond_wait_until(&gate.opening, &gate.lock, gate.deadline);
    gate.opened_at = workload_now();
    g_mutex_unlock(&gate.lock);
}

static void set_gate(bool is_open, double most_seconds)
{
    g_mutex_lock(&gate.lock);
    gate.is_open = is_open;
    gate.deadline = g_get_monotonic_time() + (gint64)(most_seconds * G_USEC_PER_SEC);
    g_cond_signal(&gate.opening);
    g_mutex_unlock(&gate.lock);
}

bool cuda_streams_hold(double seconds, GError **error)
{
    if (!gate.context && !find_context(error))
        return false;
    set_gate(false, seconds);
    gate.holds_all = newer_cu.CtxWaitEvent && cu.LaunchHostFunc(NULL, keep_closed, NULL) == CUDA_SUCCESS &&
                     cu.EventRecord(gate.opened, NULL) == CUDA_SUCCESS &&
                     newer_cu.CtxWaitEvent(gate.context, gate.opened) == CUDA_SUCCESS;
    if (!gate.holds_all)
        set_gate(true, 0);
    return true;
}

bool cuda_streams_drain(workload_time *start)
{
    set_gate(true, 0);
    if (cu.CtxSetCurrent(gate.context) != CUDA_SUCCESS || cu.CtxSynchronize() != CUDA_SUCCESS)
        return false;
    g_mutex_lock(&gate.lock);
    if (gate.holds_all)
        *start = gate.opened_at;
    g_mutex_unlock(&gate.lock);
    return true;
}
