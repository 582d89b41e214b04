#include "plan/pool_worker.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>
#endif

#define SPAWNED_SOCKET 3
static const char SOCKET_VARIABLE[] = "ASSAY_WORKER_SOCKET";

void pool_send_line(int socket, const json_t *message)
{
    char *text = json_dumps(message, JSON_COMPACT);
    size_t size = strlen(text) + 1;
    text[size - 1] = '\n';
    for (size_t sent = 0; sent < size;) {
        ssize_t n = send(socket, text + sent, size - sent, MSG_NOSIGNAL);
        if (n < 0 && errno != EINTR)
            break;
        sent += (size_t)MAX(n, 0);
    }
    free(text);
}

/* The socket stays open, since the pool takes its end as the sign that the process is done. */
static void serve(pool_service service, int socket)
{
    FILE *tasks = fdopen(socket, "r");
    char *line = NULL;
    for (size_t capacity = 0; getline(&line, &capacity, tasks) > 0;) {
        g_autoptr(GError) error = NULL;
        g_autoptr(json_t) task = json_loads(line, JSON_ALLOW_NUL, NULL);
        json_t *answer = service.work(service.context, task, &error);
        g_autoptr(json_t) reply =
            answer ? json_pack("{so}", "answer", answer)
                   : json_pack("{si so}", "error", error->code, "message", json_of_text(error->message));
        pool_send_line(socket, reply);
    }
    free(line);
    if (service.leave)
        service.leave(service.context);
}

void pool_worker_run_forked(pool_service service, int socket, pid_t parent)
{
    /* A group of its own keeps Ctrl-C from it, and lets the pool end whatever a driver has started. */
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent)
        _exit(1);
    signal(SIGINT, SIG_DFL);
    signal(SIGTERM, SIG_DFL);
    dup2(STDERR_FILENO, STDOUT_FILENO);
    serve(service, socket);
#ifdef __SANITIZE_ADDRESS__
    if (__lsan_do_recoverable_leak_check())
        _exit(1);
#endif
    _exit(0); /* exit() would flush and rewind the caller's streams */
}

pid_t pool_worker_spawn(const char *command, int socket, GError **error)
{
    /* A worker that runs the check itself, and does not serve, would start workers without end. */
    if (g_getenv(SOCKET_VARIABLE))
        return fail(error, ERROR_INPUT, "this program was started as a worker, and must serve as one");
    g_auto(GStrv) words = NULL;
    g_autoptr(GError) cause = NULL;
    if (!g_shell_parse_argv(command, NULL, &words, &cause))
        return fail(error, ERROR_INPUT, "the worker `%s` is no command: %s", command, cause->message);
    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), SOCKET_VARIABLE, G_STRINGIFY(SPAWNED_SOCKET), true);

    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, socket, SPAWNED_SOCKET);
    posix_spawn_file_actions_adddup2(&files, STDERR_FILENO, STDOUT_FILENO);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
    pid_t pid = 0;
    int failure = posix_spawnp(&pid, words[0], &files, &attributes, words, environment);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    if (failure)
        return fail(error, ERROR_INPUT, "cannot start the worker `%s`: %s", command, g_strerror(failure));
    return pid;
}

bool pool_worker_run_spawned(pool_service service)
{
    const char *number = g_getenv(SOCKET_VARIABLE);
    if (!number)
        return false;
    int socket = (int)g_ascii_strtoll(number, NULL, 10);
    fcntl(socket, F_SETFD, FD_CLOEXEC);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    g_autoptr(json_t) greeting = json_pack("{si}", "protocol", POOL_PROTOCOL);
    pool_send_line(socket, greeting);
    serve(service, socket);
    return true;
}
