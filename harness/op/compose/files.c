/* A user's op as files: a copy that stands on its own. */
#include <string.h>

#include "op/compose/composition.h"

char *compose_renamed_text(const op_composition *c, const char *(*rename)(const op_def *part, void *context),
                           void *context)
{
    g_auto(GStrv) lines = g_strsplit(c->text, "\n", -1);
    for (const compose_step *step = c->steps; step < c->steps + c->n_steps; step++) {
        char **line = &lines[step->line - 1];
        while (step->part->path && *line && !strstr(*line, step->written))
            line++;
        if (!step->part->path || !*line)
            continue;
        g_autofree char *before = *line;
        const char *at = strstr(before, step->written);
        *line = g_strdup_printf("%.*s%s%s", (int)(at - before), before, rename(step->part, context),
                                at + strlen(step->written));
    }
    return g_strjoinv("\n", lines);
}

/* Adds an op to the list if it is new. Its file takes its name, as a default name follows from that. */
static const char *flat_name(const op_def *op, void *context)
{
    GPtrArray *ops = context;
    guint index = ops->len;
    if (!g_ptr_array_find(ops, op, &index))
        g_ptr_array_add(ops, (void *)op);
    for (guint i = 0; i < index; i++)
        if (g_str_equal(((const op_def *)ops->pdata[i])->name, op->name))
            return formula_format("%s_%u.ini", op->name, index);
    return formula_format("%s.ini", op->name);
}

GStrv compose_flat_files(const op_def *op)
{
    g_autoptr(GPtrArray) ops = g_ptr_array_new();
    g_autoptr(GStrvBuilder) files = g_strv_builder_new();
    g_ptr_array_add(ops, (void *)op);
    for (guint i = 0; i < ops->len; i++) {
        const op_def *next = ops->pdata[i];
        g_autofree char *text = compose_renamed_text(next->composition, flat_name, ops);
        g_strv_builder_add(files, flat_name(next, ops));
        g_strv_builder_add(files, text);
    }
    return g_strv_builder_end(files);
}
