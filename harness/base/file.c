#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { DIGEST_CHARS = 64 };

static bool fail_errno(GError **error, const char *verb, const char *path)
{
    return fail(error, ERROR_INPUT, "cannot %s %s: %s", verb, path, g_strerror(errno));
}

char *file_read(const char *path, size_t *size, GError **error)
{
    char *text = NULL;
    g_autoptr(GError) cause = NULL;
    if (g_file_get_contents(path, &text, size, &cause))
        return text;
    /* GLib's message names the file too, and ends with the reason. */
    const char *reason = g_strrstr(cause->message, ": ");
    return fail_null(error, ERROR_INPUT, "cannot read %s: %s", path, reason ? reason + 2 : cause->message);
}

GBytes *file_map(const char *path, GError **error)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return fail_null(error, ERROR_INPUT, "cannot read %s: %s", path, g_strerror(errno));
    struct stat status;
    bool regular = fstat(fd, &status) == 0 && S_ISREG(status.st_mode);
    g_autoptr(GError) cause = NULL;
    g_autoptr(GMappedFile) map = regular ? g_mapped_file_new_from_fd(fd, false, &cause) : NULL;
    close(fd);
    if (!map)
        return fail_null(error, ERROR_INPUT, "cannot read %s: %s", path, cause ? cause->message : "not a regular file");
    return g_mapped_file_get_bytes(map);
}

bool file_write(const char *path, const void *data, size_t size, GError **error)
{
    g_autoptr(file_draft) draft = file_draft_open(path, error);
    if (!draft)
        return false;
    if (size)
        fwrite(data, 1, size, draft->stream);
    return file_draft_commit(draft, error);
}

static bool stat_folder(const char *path, struct stat *status)
{
    g_autofree char *folder = g_path_get_dirname(path);
    return stat(folder, status) == 0;
}

bool file_is_same(const char *first, const char *second)
{
    struct stat a, b;
    if (stat(first, &a) == 0 && stat(second, &b) == 0)
        return S_ISREG(a.st_mode) && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
    g_autofree char *first_name = g_path_get_basename(first), *second_name = g_path_get_basename(second);
    return g_str_equal(first_name, second_name) && stat_folder(first, &a) && stat_folder(second, &b) &&
           a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

char *file_beside(const char *from, const char *name)
{
    g_autofree char *folder = g_path_get_dirname(from);
    return g_path_is_absolute(name) || !strchr(from, '/') ? g_strdup(name) : g_build_filename(folder, name, NULL);
}

/* Without links, as far as the path exists. */
static char *resolved(const char *path)
{
    char *real = realpath(path, NULL);
    if (real)
        return real;
    g_autofree char *parent = g_path_get_dirname(path), *last = g_path_get_basename(path);
    g_autofree char *real_parent = g_str_equal(parent, path) ? g_strdup("/") : resolved(parent);
    return g_canonicalize_filename(last, real_parent);
}

char *file_relative(const char *path, const char *folder)
{
    g_autofree char *parent = g_path_get_dirname(path), *last = g_path_get_basename(path);
    g_autofree char *to = resolved(parent), *from = resolved(folder);
    g_auto(GStrv) down = g_strsplit(to, "/", -1), up = g_strsplit(from, "/", -1);
    size_t shared = 0;
    while (down[shared] && up[shared] && g_str_equal(down[shared], up[shared]))
        shared++;
    GString *relative = g_string_new(NULL);
    for (size_t i = shared; up[i]; i++)
        g_string_append(relative, *up[i] ? "../" : "");
    for (size_t i = shared; down[i]; i++)
        g_string_append_printf(relative, *down[i] ? "%s/" : "%s", down[i]);
    return g_string_free(g_string_append(relative, last), false);
}

bool file_make_folder(const char *path, GError **error)
{
    return g_mkdir_with_parents(path, 0777) == 0 || fail_errno(error, "make the folder", path);
}

/* Standard output or standard error, if the path leads there, as /dev/stdout does. */
static FILE *standard_stream(const char *path)
{
    if (g_str_equal(path, "-"))
        return stdout;
    FILE *streams[] = {stdout, stderr};
    struct stat target, opened;
    if (!g_file_test(path, G_FILE_TEST_IS_SYMLINK) || stat(path, &target) != 0)
        return NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(streams); i++)
        if (fstat(fileno(streams[i]), &opened) == 0 && opened.st_dev == target.st_dev && opened.st_ino == target.st_ino)
            return streams[i];
    return NULL;
}

file_draft *file_draft_open(const char *path, GError **error)
{
    g_autoptr(file_draft) draft = g_new0(file_draft, 1);
    /* A rename would replace a link, a pipe or /dev/null. */
    char *target = g_file_test(path, G_FILE_TEST_IS_SYMLINK) ? realpath(path, NULL) : NULL;
    draft->path = target ? target : g_strdup(path);
    draft->stream = standard_stream(path);
    if (draft->stream)
        return g_steal_pointer(&draft);
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode)) {
        draft->stream = fopen(path, "we");
    } else {
        draft->temporary = g_strconcat(draft->path, ".XXXXXX", NULL);
        int fd = g_mkstemp_full(draft->temporary, O_WRONLY | O_CLOEXEC, 0666);
        draft->stream = fd < 0 ? NULL : fdopen(fd, "w");
    }
    if (!draft->stream)
        return fail_null(error, ERROR_INPUT, "cannot write %s: %s", path, g_strerror(errno));
    return g_steal_pointer(&draft);
}

bool file_can_write(const char *path, GError **error)
{
    /* Opening and closing a named pipe would give its reader an end of file. */
    struct stat status;
    if (!path || (stat(path, &status) == 0 && S_ISFIFO(status.st_mode)))
        return true;
    g_autoptr(file_draft) draft = file_draft_open(path, error);
    return draft;
}

bool file_draft_commit(file_draft *draft, GError **error)
{
    if (fflush(draft->stream) != 0 || ferror(draft->stream))
        return fail_errno(error, "write", draft->path);
    if (draft->temporary && rename(draft->temporary, draft->path) != 0)
        return fail_errno(error, "write", draft->path);
    g_clear_pointer(&draft->temporary, g_free);
    return true;
}

void file_draft_free(file_draft *draft)
{
    if (!draft)
        return;
    if (draft->stream && draft->stream != stdout && draft->stream != stderr)
        fclose(draft->stream);
    if (draft->stream && draft->temporary)
        unlink(draft->temporary);
    g_free(draft->temporary);
    g_free(draft->path);
    g_free(draft);
}

/* Also makes the folder, if it can. */
static char *blob_path(const char *folder, const char *key)
{
    g_autofree char *parent = g_build_filename(g_get_user_cache_dir(), "assay", folder, NULL);
    g_autofree char *name = g_compute_checksum_for_string(G_CHECKSUM_SHA256, key, -1);
    file_make_folder(parent, NULL);
    return g_build_filename(parent, name, NULL);
}

GBytes *file_cache_get(const char *folder, const char *key)
{
    g_autofree char *path = blob_path(folder, key);
    size_t size = 0;
    g_autofree char *stored = file_read(path, &size, NULL);
    if (!stored || size < DIGEST_CHARS)
        return NULL;
    size -= DIGEST_CHARS;
    g_autofree char *digest = g_compute_checksum_for_data(G_CHECKSUM_SHA256, (const guchar *)stored, size);
    return memcmp(digest, stored + size, DIGEST_CHARS) == 0 ? g_bytes_new_take(g_steal_pointer(&stored), size) : NULL;
}

void file_cache_put(const char *folder, const char *key, const void *data, size_t size)
{
    g_autofree char *path = blob_path(folder, key);
    g_autofree char *digest = g_compute_checksum_for_data(G_CHECKSUM_SHA256, data, size);
    g_autoptr(file_draft) draft = file_draft_open(path, NULL);
    if (!draft)
        return;
    fwrite(data, 1, size, draft->stream);
    fputs(digest, draft->stream);
    file_draft_commit(draft, NULL);
}
