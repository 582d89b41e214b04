/* The table of ops. */
#include "base/text.h"
#include "config.h"
#include "op/op.h"

#define DECLARE(name) extern const op_def op_##name;
#define ADDRESS(name) &op_##name,
#define NAME(name) #name,
ASSAY_OPS(DECLARE)
static const op_def *const op_table[] = {ASSAY_OPS(ADDRESS) NULL};
static const char *const op_names[] = {ASSAY_OPS(NAME) NULL};

const op_def *const *op_all(void)
{
    return op_table;
}

const op_def *op_find(const char *name, GError **error)
{
    int index = text_choose("op", name, op_names, error);
    return index < 0 ? NULL : op_table[index];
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
