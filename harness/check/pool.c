#include "check/pool.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>
#define SANITIZED true
#else
#define SANITIZED false
#endif

/* A worker that is asked to end gets this long to close its device, which flushes a driver's shader cache, and
 * to be searched for leaks. */
enum { LEAVING_MS = SANITIZED ? 120000 : 10000, POLL_MS = 250 };

/* A task and its reply are each one line of JSON on a socket. */
typedef struct {
    pid_t pid;
    int socket;
    json_t *task; /* NULL while idle */
    json_int_t home;
    gint64 started;
    GString *reply;
} worker;

typedef struct {
    const pool_params *params;
    unsigned jobs;
    bool unclean; /* the sanitizer faulted a worker as it ended */
    worker workers[POOL_MAX_JOBS];
} pool;

static volatile sig_atomic_t interruption;

static void note_signal(int number)
{
    interruption = number;
}

int pool_interrupted(void)
{
    return interruption;
}

static bool send_line(int socket, const json_t *message)
{
    char *text = json_dumps(message, JSON_COMPACT);
    size_t size = strlen(text) + 1, sent = 0;
    text[size - 1] = '\n';
    while (sent < size) {
        ssize_t n = send(socket, text + sent, size - sent, MSG_NOSIGNAL);
        if (n < 0 && errno != EINTR)
            break;
        sent += (size_t)MAX(n, 0);
    }
    free(text);
    return sent == size;
}

G_NORETURN static void serve(const pool *p, int socket, pid_t parent)
{
    /* A group of its own keeps Ctrl-C from it, and lets the caller end whatever a driver has started. */
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent)
        _exit(1);
    signal(SIGINT, SIG_DFL);
    signal(SIGTERM, SIG_DFL);
    dup2(STDERR_FILENO, STDOUT_FILENO);
    for (unsigned i = 0; i < p->jobs; i++)
        if (p->workers[i].pid)
            close(p->workers[i].socket);

    FILE *tasks = fdopen(socket, "r");
    char *line = NULL;
    for (size_t capacity = 0; getline(&line, &capacity, tasks) > 0;) {
        json_t *task = json_loads(line, JSON_ALLOW_NUL, NULL), *reply = p->params->work(p->params->context, task);
        send_line(socket, reply);
        json_decref(reply);
        json_decref(task);
    }
    free(line);
    if (p->params->leave)
        p->params->leave(p->params->context);
#ifdef __SANITIZE_ADDRESS__
    if (__lsan_do_recoverable_leak_check())
        _exit(1);
#endif
    _exit(0); /* exit() would flush and rewind the caller's streams */
}

static bool start(pool *p, worker *w, GError **error)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return fail(error, ERROR_NO_DEVICE, "cannot start a worker: %s", g_strerror(errno));
    fflush(stdout);
    pid_t parent = getpid(), pid = fork();
    if (pid == 0) {
        close(ends[0]);
        serve(p, ends[1], parent);
    }
    int cause = errno;
    close(ends[1]);
    if (pid < 0) {
        close(ends[0]);
        return fail(error, ERROR_NO_DEVICE, "cannot start a worker: %s", g_strerror(cause));
    }
    setpgid(pid, pid);
    *w = (worker){.pid = pid, .socket = ends[0], .reply = g_string_new(NULL)};
    return true;
}

/* Returns its wait status. */
static int stop(worker *w, int patience_ms)
{
    int status = 0;
    if (!w->pid)
        return status;
    shutdown(w->socket, SHUT_WR);
    poll(&(struct pollfd){w->socket, POLLIN}, 1, patience_ms);
    kill(-w->pid, SIGKILL);
    while (waitpid(w->pid, &status, 0) < 0 && errno == EINTR)
        ;
    close(w->socket);
    json_decref(w->task);
    g_string_free(w->reply, true);
    *w = (worker){0};
    return status;
}

/* Lets an idle worker end in good order. */
static void dismiss(pool *p, worker *w)
{
    int status = stop(w, w->task ? 0 : LEAVING_MS);
    p->unclean |= SANITIZED && WIFEXITED(status) && WEXITSTATUS(status) != 0;
}

static bool assign(pool *p, unsigned index, GError **error)
{
    worker *w = &p->workers[index];
    json_t *task = p->params->next(p->params->context, index);
    if (!task)
        return true;
    json_int_t home = json_integer_value(json_object_get(task, "home"));
    if (w->home != home)
        dismiss(p, w);
    if (!w->pid && !start(p, w, error)) {
        json_decref(task);
        return false;
    }
    w->task = task;
    w->home = home;
    w->started = g_get_monotonic_time();
    send_line(w->socket, task); /* a failure shows as the end of its socket */
    return true;
}

static char *cause_of_death(int status)
{
    if (WIFSIGNALED(status))
        return g_strdup_printf("the worker died of signal %d (%s)", WTERMSIG(status), g_strsignal(WTERMSIG(status)));
    return g_strdup_printf("the worker ended with status %d", WEXITSTATUS(status));
}

static bool collect(pool *p, worker *w, bool readable, GError **error)
{
    char chunk[1 << 14];
    ssize_t n = readable ? recv(w->socket, chunk, sizeof chunk, 0) : 0;
    if (n > 0)
        g_string_append_len(w->reply, chunk, n);
    bool whole = n > 0 && chunk[n - 1] == '\n', ended = readable && (n == 0 || (n < 0 && errno != EINTR));
    double timeout = p->params->timeout, elapsed = (double)(g_get_monotonic_time() - w->started) / G_USEC_PER_SEC;
    if (!whole && !ended && (timeout <= 0 || elapsed < timeout))
        return true;

    json_t *task = g_steal_pointer(&w->task), *reply = whole ? json_loads(w->reply->str, JSON_ALLOW_NUL, NULL) : NULL;
    pool_outcome outcome = reply ? POOL_DONE : whole || ended ? POOL_CRASHED : POOL_TIMED_OUT;
    g_string_truncate(w->reply, 0);
    g_autofree char *cause = NULL;
    if (outcome == POOL_CRASHED)
        cause = cause_of_death(stop(w, 0));
    else if (outcome == POOL_TIMED_OUT)
        cause = g_strdup_printf("no answer within %g s", timeout);
    if (outcome == POOL_TIMED_OUT || json_is_true(json_object_get(reply, "retire")))
        stop(w, 0);
    json_object_del(reply, "retire");
    bool ok = p->params->finish(p->params->context, task, outcome, reply, cause, error);
    json_decref(reply);
    json_decref(task);
    return ok;
}

static bool work_through(pool *p, GError **error)
{
    while (!interruption) {
        struct pollfd watched[POOL_MAX_JOBS];
        unsigned busy = 0;
        for (unsigned i = 0; i < p->jobs; i++) {
            if (!p->workers[i].task && !assign(p, i, error))
                return false;
            watched[i] = (struct pollfd){p->workers[i].task ? p->workers[i].socket : -1, POLLIN};
            busy += p->workers[i].task != NULL;
        }
        if (busy == 0)
            break;
        poll(watched, p->jobs, POLL_MS);
        for (unsigned i = 0; i < p->jobs && !interruption; i++)
            if (p->workers[i].task && !collect(p, &p->workers[i], watched[i].revents != 0, error))
                return false;
    }
    return true;
}

bool pool_run(const pool_params *params, GError **error)
{
    g_autofree pool *p = g_new0(pool, 1);
    p->params = params;
    p->jobs = MIN(params->jobs ? params->jobs : g_get_num_processors(), POOL_MAX_JOBS);
    struct sigaction noting = {.sa_handler = note_signal}, old_int, old_term;
    sigaction(SIGINT, &noting, &old_int);
    sigaction(SIGTERM, &noting, &old_term);

    bool ok = work_through(p, error);
    for (unsigned i = 0; i < p->jobs; i++)
        if (p->workers[i].pid)
            shutdown(p->workers[i].socket, SHUT_WR);
    for (unsigned i = 0; i < p->jobs; i++)
        dismiss(p, &p->workers[i]);

    sigaction(SIGINT, &old_int, NULL);
    sigaction(SIGTERM, &old_term, NULL);
    return ok && (!p->unclean || fail(error, ERROR_DEVICE, "a worker leaked or misused memory, as reported above"));
}
