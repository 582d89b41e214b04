#include "mutate/mutant.h"

#include <string.h>

#include "kernel/source.h"

mutant *mutant_new(const char *name, const char *kind, const char *story)
{
    mutant *m = g_new(mutant, 1);
    *m = (mutant){.name = g_strdup(name),
                  .kind = g_strdup(kind),
                  .story = g_strdup(story),
                  .edits = g_array_new(false, false, sizeof(mutant_edit))};
    return m;
}

void mutant_free(mutant *m)
{
    if (!m)
        return;
    g_free(m->name);
    g_free(m->kind);
    g_free(m->story);
    g_array_unref(m->edits);
    g_free(m);
}

bool mutant_add_edit(mutant *m, mutant_edit edit)
{
    guint place = 0;
    for (guint i = 0; i < m->edits->len; i++) {
        const mutant_edit *other = &g_array_index(m->edits, mutant_edit, i);
        if (other->file == edit.file && other->start < edit.end && edit.start < other->end)
            return false;
        place += other->file < edit.file || (other->file == edit.file && other->start < edit.start);
    }
    edit.text = g_intern_string(edit.text);
    g_array_insert_val(m->edits, place, edit);
    return true;
}

kernel *mutant_apply(const mutant *m, const kernel *original)
{
    kernel *k = kernel_copy(original);
    for (guint i = m->edits->len; i-- > 0;) {
        const mutant_edit *edit = &g_array_index(m->edits, mutant_edit, i);
        g_autofree char *before = source_text(k, edit->file);
        char *after = g_strdup_printf("%.*s%s%s", (int)edit->start, before, edit->text, before + edit->end);
        g_autoptr(GBytes) contents = g_bytes_new_take(after, strlen(after));
        kernel_replace_file(k, edit->file, contents);
    }
    return k;
}

static void add_marked(GString *diff, char mark, const char *text)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++)
        g_string_append_printf(diff, "%c %s\n", mark, g_strstrip(*line));
}

char *mutant_diff(const mutant *m, const kernel *original)
{
    GString *diff = g_string_new(NULL);
    for (guint i = 0; i < m->edits->len; i++) {
        const mutant_edit *edit = &g_array_index(m->edits, mutant_edit, i);
        g_autofree char *text = source_text(original, edit->file);
        size_t first = 0, line = 1, rest = strcspn(text + edit->end, "\n");
        for (size_t at = 0; at < edit->start; at++)
            if (text[at] == '\n') {
                first = at + 1;
                line++;
            }
        g_autofree char *before = g_strndup(text + first, edit->end + rest - first);
        g_autofree char *after = g_strdup_printf("%.*s%s%.*s", (int)(edit->start - first), text + first, edit->text,
                                                 (int)rest, text + edit->end);
        g_string_append_printf(diff, "@ %s:%zu\n", source_path(original, edit->file), line);
        add_marked(diff, '-', before);
        add_marked(diff, '+', after);
    }
    return g_string_free(diff, false);
}
