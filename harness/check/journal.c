/* A line of JSON that names the run, then a line for each result. */
#include "check/journal.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "result/result_json.h"

typedef struct {
    off_t offset;
    size_t size;
} place;

struct check_journal {
    char *path;
    int fd;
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

/* A line that was cut short, and all after it, is written over. */
static bool take_up(check_journal *j, const char *identity, GError **error)
{
    FILE *stream = fopen(j->path, "re");
    if (!stream)
        return true;
    size_t size = 0;
    g_autoptr(json_t) header = read_line(stream, &size);
    bool foreign = header && g_strcmp0(json_string_value(json_object_get(header, "run")), identity) != 0;
    j->end = header ? (off_t)size : 0;
    for (json_t *result; header && !foreign && (result = read_line(stream, &size)); json_decref(result)) {
        if (index_of(result) < j->count)
            j->places[index_of(result)] = (place){.offset = j->end, .size = size};
        j->end += (off_t)size;
    }
    fclose(stream);
    return !foreign ||
           fail(error, ERROR_INPUT, "cannot resume: %s is from a run with other options, kernels or drivers", j->path);
}

check_journal *check_journal_open(const char *path, const char *identity, uint64_t seed, size_t count, bool resume,
                                  GError **error)
{
    g_autoptr(check_journal) j = g_new(check_journal, 1);
    *j = (check_journal){.path = g_strdup(path), .fd = -1, .count = count};
    j->places = memory_new(count, sizeof(place), "this many cases", error);
    if (!j->places || (path && resume && !take_up(j, identity, error)))
        return NULL;
    g_autofree char *temporary = g_build_filename(g_get_tmp_dir(), "assay-XXXXXX", NULL);
    j->fd = path ? open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666) : mkostemp(temporary, O_CLOEXEC);
    if (j->fd < 0 || ftruncate(j->fd, j->end) != 0)
        return fail_null(error, ERROR_INPUT, "cannot write %s: %s", path ? path : temporary, g_strerror(errno));
    if (!path)
        unlink(temporary);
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
    if (journal->path)
        unlink(journal->path);
}

void check_journal_close(check_journal *journal)
{
    if (!journal)
        return;
    bool empty = journal->fd >= 0;
    for (size_t i = 0; empty && i < journal->count; i++)
        empty = !check_journal_has(journal, i);
    if (empty)
        check_journal_discard(journal);
    if (journal->fd >= 0)
        close(journal->fd);
    g_free(journal->places);
    g_free(journal->path);
    g_free(journal);
}
