/* A line of JSON that names the run, then a line for each result. */
#include "check/journal.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"
#include "result/result_json.h"

typedef struct {
    off_t offset;
    size_t size;
} place;

struct check_journal {
    char *path;
    FILE *stream; /* the only one on the file, since closing any would release its lock */
    int fd;
    bool is_own; /* and not another run's */
    off_t end;
    size_t count;
    place *places;
};

static bool append(check_journal *j, const json_t *line, place *where, GError **error)
{
    char *text = json_dumps(line, JSON_COMPACT);
    size_t size = strlen(text) + 1, done = 0;
    text[size - 1] = '\n';
    for (ssize_t n; done < size && (n = pwrite(j->fd, text + done, size - done, j->end + (off_t)done)) > 0;)
        done += (size_t)n;
    int cause = errno;
    free(text);
    if (done < size)
        return fail(error, ERROR_INPUT, "cannot write %s: %s", j->path ? j->path : "a temporary file",
                    g_strerror(cause));
    *where = (place){.offset = j->end, .size = size};
    j->end += (off_t)size;
    return true;
}

static size_t index_of(const json_t *result)
{
    const json_t *index = json_object_get(result, "index");
    return json_is_integer(index) ? (size_t)json_integer_value(index) : SIZE_MAX;
}

/* The next whole line, or NULL. */
static json_t *read_line(FILE *stream, size_t *size)
{
    char *line = NULL;
    size_t capacity = 0;
    ssize_t length = getline(&line, &capacity, stream);
    json_t *value = length > 0 && line[length - 1] == '\n' ? json_loadb(line, (size_t)length, 0, NULL) : NULL;
    *size = (size_t)length;
    free(line);
    return value;
}

/* A skip is tried again, since a baseline may have asked for it and ask no longer. */
static bool is_worth_keeping(const check_journal *j, const json_t *result)
{
    const char *status = json_string_value(json_object_get(result, "status"));
    return index_of(result) < j->count && g_strcmp0(status, status_names[STATUS_SKIP]) != 0;
}

/* A line that was cut short, and all after it, is written over. */
static bool take_up(check_journal *j, const char *identity, GError **error)
{
    size_t size = 0;
    g_autoptr(json_t) header = read_line(j->stream, &size);
    if (!header)
        return true;
    if (g_strcmp0(json_string_value(json_object_get(header, "run")), identity) != 0)
        return fail(error, ERROR_INPUT, "cannot resume: %s is from a run with other options, cases, kernels or drivers",
                    j->path);
    j->end = (off_t)size;
    for (json_t *result; (result = read_line(j->stream, &size)); json_decref(result)) {
        if (is_worth_keeping(j, result))
            j->places[index_of(result)] = (place){.offset = j->end, .size = size};
        j->end += (off_t)size;
    }
    return true;
}

/* Whether the path still leads to the open file. */
static bool is_in_place(const check_journal *j)
{
    struct stat opened, named;
    return j->path && fstat(j->fd, &opened) == 0 && stat(j->path, &named) == 0 && opened.st_ino == named.st_ino;
}

static bool open_file(check_journal *j, GError **error)
{
    g_autofree char *temporary = g_build_filename(g_get_tmp_dir(), "assay-XXXXXX", NULL);
    j->fd = j->path ? open(j->path, O_RDWR | O_CREAT | O_CLOEXEC, 0666) : mkostemp(temporary, O_CLOEXEC);
    j->stream = j->fd < 0 ? NULL : fdopen(j->fd, "r");
    if (!j->stream)
        return fail(error, ERROR_INPUT, "cannot write %s: %s", j->path ? j->path : temporary, g_strerror(errno));
    if (!j->path) {
        unlink(temporary);
        return true;
    }
    /* Workers do not inherit this kind of lock, so it ends with the run. Some file systems have no locks. */
    bool held_by_another = lockf(j->fd, F_TLOCK, 0) != 0 && (errno == EACCES || errno == EAGAIN);
    if (held_by_another || !is_in_place(j))
        return fail(error, ERROR_INPUT, "another run is writing %s: give each run a file of its own", j->path);
    return true;
}

check_journal *check_journal_open(const char *path, const char *identity, uint64_t seed, size_t count, bool resume,
                                  GError **error)
{
    g_autoptr(check_journal) j = g_new(check_journal, 1);
    *j = (check_journal){.path = g_strdup(path), .count = count};
    j->places = memory_new(count, sizeof(place), "this many cases", error);
    if (!j->places || !open_file(j, error) || (resume && !take_up(j, identity, error)))
        return NULL;
    j->is_own = true;
    if (ftruncate(j->fd, j->end) != 0)
        return fail_null(error, ERROR_INPUT, "cannot write %s: %s", path, g_strerror(errno));
    g_autoptr(json_t) header = json_pack("{ss sI}", "run", identity, "seed", (json_int_t)seed);
    if (j->end == 0 && !append(j, header, &(place){0}, error))
        return NULL;
    return g_steal_pointer(&j);
}

bool check_journal_seed(const char *path, uint64_t *seed)
{
    FILE *stream = fopen(path, "re");
    if (!stream)
        return false;
    size_t size = 0;
    g_autoptr(json_t) header = read_line(stream, &size);
    fclose(stream);
    *seed = (uint64_t)json_integer_value(json_object_get(header, "seed"));
    return header != NULL;
}

bool check_journal_put(check_journal *journal, const test_result *r, GError **error)
{
    g_autoptr(json_t) line = result_to_json(r);
    return append(journal, line, &journal->places[r->index], error);
}

bool check_journal_has(const check_journal *journal, size_t index)
{
    return journal->places[index].size > 0;
}

test_result *check_journal_get(const check_journal *journal, size_t index)
{
    place where = journal->places[index];
    g_autofree char *line = g_malloc(where.size);
    bool whole = line && pread(journal->fd, line, where.size, where.offset) == (ssize_t)where.size;
    g_autoptr(json_t) json = whole ? json_loadb(line, where.size, 0, NULL) : NULL;
    return json ? result_from_json(json) : NULL;
}

static test_result *get_result(void *journal, size_t index)
{
    return check_journal_get(journal, index);
}

result_stream check_journal_results(const check_journal *journal)
{
    return (result_stream){.get = get_result, .context = (void *)journal, .count = journal->count};
}

void check_journal_discard(check_journal *journal)
{
    if (is_in_place(journal))
        unlink(journal->path);
}

void check_journal_close(check_journal *journal)
{
    if (!journal)
        return;
    bool empty = journal->is_own;
    for (size_t i = 0; empty && i < journal->count; i++)
        empty = !check_journal_has(journal, i);
    if (empty)
        check_journal_discard(journal);
    if (journal->stream)
        fclose(journal->stream);
    g_free(journal->places);
    g_free(journal->path);
    g_free(journal);
}
