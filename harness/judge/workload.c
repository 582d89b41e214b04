#include "judge/workload.h"

#include <time.h>

void workload_free(workload *w)
{
    if (w)
        w->free(w);
}

static double read_clock(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

workload_time workload_now(void)
{
    return (workload_time){.seconds = read_clock(CLOCK_MONOTONIC), .cpu_seconds = read_clock(CLOCK_PROCESS_CPUTIME_ID)};
}

workload_time workload_since(workload_time start)
{
    workload_time now = workload_now();
    return (workload_time){.seconds = now.seconds - start.seconds, .cpu_seconds = now.cpu_seconds - start.cpu_seconds};
}

typedef struct {
    workload base;
    dev_device *device;
    workload_planner *plan;
    void *context;
    GDestroyNotify free_context;
    GHashTable *lists; /* by the bytes of a batch */
} device_workload;

static dev_list *list_for(device_workload *w, workload_batch batch, GError **error)
{
    g_autoptr(GBytes) key = g_bytes_new(&batch, sizeof batch);
    dev_list *list = g_hash_table_lookup(w->lists, key);
    if (list)
        return list;
    g_autoptr(GArray) commands = g_array_new(false, false, sizeof(dev_command));
    for (size_t i = 0; i < batch.runs; i++)
        if (!w->plan(w->context, (batch.first + i) % batch.copies, commands, error))
            return NULL;
    list = dev_list_new(w->device, (dev_command *)commands->data, commands->len, false, error);
    if (list)
        g_hash_table_insert(w->lists, g_steal_pointer(&key), list);
    return list;
}

static bool run_on_device(workload *self, workload_batch batch, workload_time *time, GError **error)
{
    device_workload *w = (device_workload *)self;
    dev_list *list = list_for(w, batch, error);
    if (!list)
        return false;
    bool has_clock = dev_describe(w->device)->features & DEV_TIMESTAMPS;
    double seconds = 0;
    workload_time start = workload_now();
    if (!dev_list_run(list, has_clock ? &seconds : NULL, error))
        return false;
    *time = workload_since(start);
    if (has_clock)
        time->seconds = seconds;
    return true;
}

static void free_on_device(workload *self)
{
    device_workload *w = (device_workload *)self;
    g_hash_table_unref(w->lists);
    if (w->free_context)
        w->free_context(w->context);
    g_free(w);
}

workload *workload_on_device(dev_device *device, workload_planner *plan, void *context, GDestroyNotify free_context)
{
    device_workload *w = g_new(device_workload, 1);
    *w = (device_workload){
        .base = {.run = run_on_device, .free = free_on_device},
        .device = device,
        .plan = plan,
        .context = context,
        .free_context = free_context,
        .lists = g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref,
                                       (GDestroyNotify)dev_list_free),
    };
    return &w->base;
}
