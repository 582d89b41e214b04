/* The standard streams: results on output; notes and progress on error. */
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/file.h"
#include "cli/cli.h"

static bool progress_shown;

FILE *cli_out(void)
{
    static FILE *sink;
    if (g_strcmp0(cli_json_option, "-") != 0)
        return stdout;
    if (!sink)
        sink = fopencookie(NULL, "w", (cookie_io_functions_t){0});
    return sink;
}

char *cli_read_input(const char *path, size_t *size, GError **error)
{
    return file_read(g_str_equal(path, "-") ? "/dev/stdin" : path, size, error);
}

void cli_note(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *line = g_strdup_vprintf(format, args);
    va_end(args);
    cli_progress(NULL);
    fflush(stdout);
    fprintf(stderr, "assay: %s\n", line);
}

void cli_progress(const char *format, ...)
{
    if (progress_shown)
        fputs("\r\033[K", stderr);
    progress_shown = format && isatty(STDERR_FILENO) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
    if (!progress_shown)
        return;
    va_list args;
    va_start(args, format);
    g_autofree char *line = g_strdup_vprintf(format, args);
    va_end(args);
    struct winsize size = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
    fflush(stdout);
    fprintf(stderr, "%.*s", size.ws_col ? size.ws_col - 1 : 79, line);
}
