#include "kernel/edit.h"

#include <string.h>

typedef struct {
    size_t start, end;
    char *text;
} edit;

void edit_replace(editor *e, size_t start, size_t end, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    edit added = {.start = start, .end = MAX(start, end), .text = g_strdup_vprintf(format, arguments)};
    va_end(arguments);
    g_array_append_val(e->edits, added);
}

void edit_remove(editor *e, const token *first, const token *last)
{
    size_t start = first->start;
    while (start > 0 && e->text[start - 1] == '\n') {
        const char *newline = memrchr(e->text, '\n', start - 1);
        const char *above = newline ? newline + 1 : e->text;
        if (!g_str_has_prefix(above, "//"))
            break;
        start = above - e->text;
    }
    edit_replace(e, start, last->end + strspn(e->code + last->end, "; "), "%s", "");
}

static int by_start(const void *a, const void *b)
{
    return (int)((const edit *)a)->start - (int)((const edit *)b)->start;
}

static char *apply(const editor *e, bool keep_lines)
{
    g_array_sort(e->edits, by_start);
    GString *result = g_string_new(NULL);
    size_t done = 0;
    for (guint i = 0; i < e->edits->len; i++) {
        const edit *next = &g_array_index(e->edits, edit, i);
        g_autofree char *text = next->text;
        if (next->start < done)
            continue;
        g_string_append_len(result, e->text + done, (gssize)(next->start - done));
        g_string_append(result, keep_lines ? g_strdelimit(text, "\n", ' ') : text);
        for (done = next->start; done < next->end; done++)
            if (keep_lines && e->text[done] == '\n')
                g_string_append_c(result, '\n');
    }
    return g_string_free(g_string_append(result, e->text + done), false);
}

void edit_source(char **text, void (*plan)(editor *e, const kernel *k), const kernel *k, bool keep_lines)
{
    g_autofree char *before = *text;
    g_autofree char *code = token_blank_comments(g_strdup(before), false);
    g_autoptr(GArray) tokens = token_read(code, 0);
    g_autoptr(outline) o = outline_new();
    for (gssize from = 0, to; from < tokens->len; from = to) {
        bool directive = token_is(token_at(tokens, from), "#");
        to = directive ? token_line_end(tokens, from) : outline_read_item(o, tokens, from);
        if (directive)
            g_array_append_vals(o->directives, token_at(tokens, from), to - from);
    }
    g_autoptr(GArray) edits = g_array_new(false, false, sizeof(edit));
    editor e = {.text = before, .code = code, .tokens = tokens, .outline = o, .edits = edits};
    plan(&e, k);
    *text = apply(&e, keep_lines);
}
