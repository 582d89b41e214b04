/* The table of ops: those written in C, those of the embedded files, and then the user's. */
#include <string.h>

#include "base/embedded.h"
#include "base/file.h"
#include "base/text.h"
#include "config.h"
#include "op/op.h"

enum { MAX_OPS = 1024 };

#define DECLARE(name) extern const op_def op_##name;
#define ADDRESS(name) &op_##name,
ASSAY_OPS(DECLARE)

/* It never moves, so that an op may be added while a loop goes through it. */
static const op_def *table[MAX_OPS + 1] = {ASSAY_OPS(ADDRESS)};
static GRecMutex lock;

static size_t index_of(const char *name)
{
    size_t index = 0;
    while (table[index] && !g_str_equal(table[index]->name, name))
        index++;
    return index;
}

const op_def *const *op_all(void)
{
    static bool started; /* the embedded files look their parts up here */
    g_autoptr(GRecMutexLocker) locker = g_rec_mutex_locker_new(&lock);
    if (started)
        return table;
    started = true;
    for (const embedded_file *file = embedded_files; file->path; file++) {
        if (!g_str_has_prefix(file->path, "harness/op/ops/"))
            continue;
        g_autoptr(GError) error = NULL;
        const op_def *op = op_load_file(file->path, true, &error);
        if (!op)
            g_error("a built-in op is broken: %s", error->message);
        table[index_of(op->name)] = op;
    }
    return table;
}

bool op_is_file(const char *name)
{
    return strlen(name) >= strlen(".ini") && g_ascii_strcasecmp(name + strlen(name) - strlen(".ini"), ".ini") == 0;
}

bool op_is_built_in(const char *name)
{
    op_all();
    const op_def *op = table[index_of(name)];
    return op && !op->path;
}

bool op_add_to_table(const op_def *op, GError **error)
{
    op_all();
    g_autoptr(GRecMutexLocker) locker = g_rec_mutex_locker_new(&lock);
    size_t index = index_of(op->name);
    const op_def *namesake = table[index];
    if (index == MAX_OPS)
        return fail(error, ERROR_INPUT, "there may be %d ops", MAX_OPS);
    if (namesake && namesake != op && !file_is_same(namesake->path, op->path))
        return fail(error, ERROR_INPUT, "%s and %s differ, and both define the op %s: give one another `name`",
                    namesake->path, op->path, op->name);
    table[index] = op;
    return true;
}

const op_def *op_find(const char *name, GError **error)
{
    if (op_is_file(name)) {
        const op_def *op = op_load_file(name, false, error);
        return op && op_add_to_table(op, error) ? op : NULL;
    }
    const char *names[MAX_OPS + 1];
    size_t count = 0;
    for (const op_def *const *op = op_all(); *op; op++)
        names[count++] = (*op)->name;
    names[count] = NULL;
    int index = text_choose("op", name, names, error);
    return index < 0 ? NULL : table[index];
}

GPtrArray *op_find_all(char **names, GError **error)
{
    g_autoptr(GPtrArray) ops = g_ptr_array_new();
    for (; names && *names; names++) {
        g_auto(GStrv) parts = g_strsplit(**names ? *names : " ", ",", -1);
        for (char **part = parts; *part; part++) {
            const op_def *op = op_find(g_strstrip(*part), error);
            if (!op)
                return NULL;
            if (!g_ptr_array_find(ops, op, NULL))
                g_ptr_array_add(ops, (void *)op);
        }
    }
    return g_steal_pointer(&ops);
}
