#include "reference/fast/parallel.h"

#include <glib.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>

enum { MOST_THREADS = 64 };

/* In nanoseconds: the work that repays starting a thread, and the work that a thread takes at a time. */
static const double THREAD_WORK = 3e5, RANGE_WORK = 5e4;

typedef struct {
    ref_loop_body *body;
    void *context;
    size_t count, range;
    atomic_size_t next;
} loop;

static void *take_ranges(void *shared)
{
    loop *l = shared;
    for (;;) {
        size_t first = atomic_fetch_add(&l->next, l->range);
        if (first >= l->count)
            return NULL;
        l->body(l->context, first, MIN(l->range, l->count - first));
    }
}

static size_t count_cores(void)
{
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? (size_t)CPU_COUNT(&allowed) : g_get_num_processors();
}

/* Returns how many the system granted. They block all signals, which are meant for the program's own threads. */
static size_t start_threads(loop *l, size_t wanted, pthread_t *threads)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    size_t started = 0;
    while (started < wanted && pthread_create(&threads[started], NULL, take_ranges, l) == 0)
        started++;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return started;
}

void ref_parallel_for(size_t count, double nanoseconds, ref_loop_body *body, void *context)
{
    size_t useful = MIN(count, (size_t)MIN((double)count * nanoseconds / THREAD_WORK, MOST_THREADS));
    if (useful < 2) {
        body(context, 0, count);
        return;
    }
    loop l = {.body = body, .context = context, .count = count, .range = (size_t)(RANGE_WORK / nanoseconds) + 1};
    pthread_t threads[MOST_THREADS];
    size_t cores = count_cores();
    size_t started = start_threads(&l, MIN(useful, cores) - 1, threads);
    take_ranges(&l);
    for (size_t t = 0; t < started; t++)
        pthread_join(threads[t], NULL);
}
