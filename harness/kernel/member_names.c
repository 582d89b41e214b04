#include "kernel/member_names.h"

#include <string.h>

#include "kernel/expanded.h"
#include "kernel/source.h"
#include "kernel/token.h"

typedef struct {
    const GArray *tokens;
    GHashTable *followed; /* the words whose definitions have been read */
    GHashTable *names;
} search;

static void add_declarators(const search *s, gssize from, gssize to);

/* Each struct, alias and macro of that name. */
static void follow(const search *s, const char *word)
{
    if (!g_hash_table_add(s->followed, (char *)word))
        return;
    for (gssize at = 1; at < s->tokens->len; at++) {
        if (token_at(s->tokens, at)->text != word)
            continue;
        const token *before = token_at(s->tokens, at - 1);
        if (token_is(before, "struct"))
            add_declarators(s, at + 1, token_partner(s->tokens, at + 1));
        else if (token_is(before, "alias"))
            add_declarators(s, at + 1, token_find_outside(s->tokens, at, ";"));
        else if (token_is(before, "define"))
            add_declarators(s, at + 1, token_line_end(s->tokens, at));
    }
}

static void add_declarators(const search *s, gssize from, gssize to)
{
    for (gssize at = from; at < to; at++) {
        const token *t = token_at(s->tokens, at), *next = token_at(s->tokens, at + 1);
        if (t->kind != TOKEN_WORD)
            continue;
        if (token_is(next, "; , : [ =") || next->starts_line)
            g_hash_table_add(s->names, (char *)t->text);
        follow(s, t->text);
    }
}

/* Such a buffer is an operand, since params have a fixed size. */
static bool has_open_array(const GArray *tokens, gssize from, gssize to)
{
    g_autoptr(GArray) declaration = token_slice(tokens, from, to);
    gssize array = token_find_pair(declaration, "array", "<");
    g_autoptr(GArray) type = token_slice(declaration, array, to);
    return array >= 0 ? !token_occurs(type, ",") : token_find_pair(declaration, "[", "]") >= 0;
}

static void add_names(const char *text, GHashTable *names)
{
    g_autoptr(GArray) tokens = token_read(text, 0);
    g_autoptr(GHashTable) followed = g_hash_table_new(NULL, NULL);
    const search s = {.tokens = tokens, .followed = followed, .names = names};
    for (gssize at = 0; at < tokens->len; at++) {
        if (!token_is(token_at(tokens, at), "uniform buffer storage"))
            continue;
        gssize end = token_find_outside(tokens, at, ";");
        if (!has_open_array(tokens, at, end))
            add_declarators(&s, at, end);
    }
}

/* A module has each name as a string that starts at a word. */
static void add_strings(GBytes *module, GHashTable *names)
{
    size_t size = 0;
    const char *bytes = g_bytes_get_data(module, &size);
    for (size_t at = 0; at < size; at += sizeof(uint32_t)) {
        g_autofree char *word = g_strndup(bytes + at, strnlen(bytes + at, size - at));
        if (token_is_identifier(word))
            g_hash_table_add(names, (char *)g_intern_string(word));
    }
}

GHashTable *member_names_read(const kernel *k)
{
    GHashTable *names = g_hash_table_new(g_str_hash, g_str_equal);
    bool is_read[SOURCE_MAX_FILES] = {0};
    for (size_t i = 0; i < k->manifest->n_passes; i++) {
        size_t source = k->manifest->passes[i].source;
        if (is_read[source])
            continue;
        is_read[source] = true;
        g_autofree char *text = source_is_text(k) ? expanded_text(k, source, NULL) : NULL;
        if (text)
            add_names(text, names);
        else
            add_strings(g_array_index(k->files, kernel_file, source).contents, names);
    }
    return names;
}

bool member_names_cover(GHashTable *names, const char *name)
{
    g_auto(GStrv) words = g_strsplit_set(name, ".[]", -1);
    for (char **word = words; *word; word++) {
        bool is_index = !token_is_identifier(*word) || (word > words && strstr("xyzw", *word));
        bool is_nameless = g_str_has_prefix(*word, "_m") && g_ascii_isdigit((*word)[2]);
        if (!is_index && !is_nameless && !g_hash_table_contains(names, *word))
            return false;
    }
    return true;
}
