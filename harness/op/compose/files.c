/* A user's op as files: a copy that stands on its own. */
#include <string.h>

#include "op/compose/composition.h"

/* Where the text names a step's part, or NULL. */
static const char *find_part_name(const char *text, const compose_step *step)
{
    for (int line = 1; line < step->line; line++)
        text = strchr(text, '\n') + 1;
    g_autoptr(GRegex) word = g_regex_new("\\selse\\s", 0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    int start = 0;
    if (step->follows_else && g_regex_match(word, text, 0, &match))
        g_match_info_fetch_pos(match, 0, NULL, &start);
    return strstr(text + start, step->written);
}

char *compose_renamed_text(const op_composition *c, const char *(*rename)(const op_def *part, void *context),
                           void *context)
{
    GString *text = g_string_new(c->text);
    for (const compose_step *step = c->steps; step < c->steps + c->n_steps; step++) {
        const char *name = step->part->path ? find_part_name(text->str, step) : NULL;
        if (!name)
            continue;
        gssize at = name - text->str;
        g_string_erase(text, at, (gssize)strlen(step->written));
        g_string_insert(text, at, rename(step->part, context));
    }
    return g_string_free(text, false);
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
