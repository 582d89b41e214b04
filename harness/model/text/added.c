#include "model/text/added.h"

#include <utf8proc.h>

enum { NO_CHARACTER = -1 };

typedef struct {
    int32_t code; /* or NO_CHARACTER */
    size_t width;
} character;

static character character_at(const char *at, const char *end)
{
    utf8proc_int32_t code = NO_CHARACTER;
    utf8proc_ssize_t width = at < end ? utf8proc_iterate((const uint8_t *)at, end - at, &code) : 0;
    return width > 0 ? (character){.code = code, .width = (size_t)width} : (character){.code = NO_CHARACTER};
}

static character character_before(const char *start, const char *at)
{
    for (size_t width = 1; width <= 4 && width <= (size_t)(at - start); width++) {
        character found = character_at(at - width, at);
        if (found.width == width)
            return found;
    }
    return (character){.code = NO_CHARACTER};
}

/* Unicode's White_Space, of which llama.cpp takes the ASCII part. */
static bool is_space(const tokenizer *t, character c)
{
    if (!c.width || (c.width > 1 && t->matching == MATCH_LLAMA_CPP))
        return false;
    return c.code == '\v' || c.code == 0x85 || g_unichar_isspace((gunichar)c.code);
}

/* Unicode's \w. */
static bool is_of_word(character c)
{
    if (!c.width)
        return false;
    gunichar code = (gunichar)c.code;
    GUnicodeType type = g_unichar_type(code);
    bool joiner = code == 0x200C || code == 0x200D;
    bool enclosed_letter = (code >= 0x24B6 && code <= 0x24E9) || (code >= 0x1F130 && code <= 0x1F149) ||
                           (code >= 0x1F150 && code <= 0x1F169) || (code >= 0x1F170 && code <= 0x1F189);
    return g_unichar_isalpha(code) || g_unichar_ismark(code) || g_unichar_isdigit(code) || joiner || enclosed_letter ||
           type == G_UNICODE_LETTER_NUMBER || type == G_UNICODE_CONNECT_PUNCTUATION;
}

static const char *strip_left(const tokenizer *t, const char *start, const char *at)
{
    for (character c = character_before(start, at); is_space(t, c); c = character_before(start, at))
        at -= c.width;
    return at;
}

static const char *strip_right(const tokenizer *t, const char *at, const char *end)
{
    for (character c = character_at(at, end); is_space(t, c); c = character_at(at, end))
        at += c.width;
    return at;
}

/* The longest name at `at` among the finder's lengths from index `first` to before `last`, or NULL. */
static const vocab_name *find(const added_cutter *c, guint first, guint last, const char *at, const char *end)
{
    for (guint i = first; c->finder->starts[(uint8_t)*at] && i < last; i++) {
        vocab_name key = {.text = at, .length = g_array_index(c->finder->lengths, uint32_t, i)};
        const vocab_name *name = key.length <= end - at ? g_hash_table_lookup(c->finder->names, &key) : NULL;
        if (name && vocab_at(c->t, name->id))
            return name;
    }
    return NULL;
}

static bool is_wanted(const added_cutter *c, const vocab_token *token, character before, character after)
{
    if (c->no_special && token->kind == TOKEN_CONTROL)
        return false;
    return !token->single_word || (!is_of_word(before) && !is_of_word(after));
}

/* Cuts at the names whose lengths have the index `first` or a later one. */
static void cut(const added_cutter *c, guint first, const char *text, const char *end)
{
    if (text >= end)
        return;
    if (first == c->finder->lengths->len) {
        c->on_text(c->context, text, (size_t)(end - text));
        return;
    }
    guint last = c->t->matching == MATCH_LLAMA_CPP ? first + 1 : c->finder->lengths->len;
    const char *rest = text;
    for (const char *at = text; at < end;) {
        const vocab_name *name = find(c, first, last, at, end);
        if (!name) {
            at++;
            continue;
        }
        const vocab_token *token = vocab_at(c->t, name->id);
        const char *after = at + name->length;
        if (is_wanted(c, token, character_before(text, at), character_at(after, end))) {
            cut(c, last, rest, token->strips_left && rest < at ? strip_left(c->t, rest, at) : at);
            c->on_token(c->context, name->id);
            rest = token->strips_right ? strip_right(c->t, MAX(rest, after), end) : after;
        }
        at = c->t->matching == MATCH_TOKENIZERS_0 ? after : MAX(rest, at + 1);
    }
    cut(c, last, rest, end);
}

void added_cut(const added_cutter *cutter, const char *text, size_t length)
{
    if (length)
        cut(cutter, 0, text, text + length);
}
