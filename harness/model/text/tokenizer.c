#include "model/text/tokenizer.h"

#include "model/text/vocabulary.h"

static void finder_clear(vocab_finder *finder)
{
    g_hash_table_unref(finder->names);
    g_array_unref(finder->lengths);
}

void tokenizer_free(tokenizer *t)
{
    if (!t)
        return;
    splitter_free(t->splitter);
    splitter_free(t->spelled_splitter);
    g_array_unref(t->tokens);
    g_string_chunk_free(t->texts);
    g_hash_table_unref(t->plain);
    finder_clear(&t->added_raw);
    finder_clear(&t->added_normalized);
    g_hash_table_unref(t->merges);
    g_ptr_array_unref(t->notes);
    g_free(t);
}

size_t tokenizer_size(const tokenizer *t)
{
    return t->tokens->len;
}

bool tokenizer_is_bytes(const tokenizer *t)
{
    return t->stands_in;
}

const char *tokenizer_note(const tokenizer *t, size_t index)
{
    return index < t->notes->len ? t->notes->pdata[index] : NULL;
}

int32_t tokenizer_bos(const tokenizer *t)
{
    return t->bos;
}

bool tokenizer_ends_text(const tokenizer *t, int32_t token)
{
    return vocab_at(t, token) && vocab_at(t, token)->ends_text;
}

static void append_bytes(const tokenizer *t, const vocab_token *token, GString *bytes)
{
    for (const char *at = token->text, *end = at + token->length; at < end;) {
        gunichar character = g_utf8_get_char_validated(at, end - at);
        int byte = -1;
        if (t->spelling == SPELL_SPACE_MARK && character == 0x2581)
            byte = ' ';
        else if (t->spelling == SPELL_BYTES && token->kind == TOKEN_PLAIN)
            byte = vocab_character_byte(character);
        g_string_append_c(bytes, byte < 0 ? *at : (char)byte);
        at = byte < 0 ? at + 1 : g_utf8_next_char(at);
    }
}

static void stream_byte(tokenizer_stream *stream, char byte, GString *text)
{
    bool continues = (byte & 0xC0) == 0x80;
    if (!continues)
        tokenizer_flush(stream, text);
    if (!byte)
        return;
    stream->pending[stream->n_pending++] = byte;
    gunichar character = g_utf8_get_char_validated(stream->pending, (gssize)stream->n_pending);
    if (character == (gunichar)-2 && stream->n_pending < sizeof stream->pending)
        return;
    if (g_unichar_validate(character)) {
        g_string_append_unichar(text, character);
        stream->n_pending = 0;
    }
    tokenizer_flush(stream, text);
}

void tokenizer_decode(const tokenizer *t, tokenizer_stream *stream, int32_t previous, int32_t token, GString *text)
{
    const vocab_token *entry = vocab_at(t, token);
    g_autoptr(GString) bytes = g_string_new(NULL);
    if (!entry)
        g_string_printf(bytes, "[%d]", token);
    else if (entry->kind == TOKEN_BYTE)
        g_string_append_c(bytes, (char)vocab_byte(entry));
    else if (entry->kind == TOKEN_PLAIN || entry->kind == TOKEN_ADDED)
        append_bytes(t, entry, bytes);
    bool prefixed = (t->prefix != PREFIX_NONE || t->normalizer.prepends_mark) && (previous < 0 || previous == t->bos);
    if (prefixed && bytes->str[0] == ' ' && entry && entry->kind == TOKEN_PLAIN)
        g_string_erase(bytes, 0, 1);
    char first = bytes->str[0];
    if (bytes->len == 1 && g_ascii_iscntrl(first) && !(first >= '\t' && first <= '\r'))
        return;
    for (size_t i = 0; i < bytes->len; i++)
        stream_byte(stream, bytes->str[i], text);
}

void tokenizer_flush(tokenizer_stream *stream, GString *text)
{
    if (stream->n_pending)
        g_string_append_unichar(text, 0xFFFD); /* the replacement character */
    stream->n_pending = 0;
}
