/* The steps of a tokenizer.json before and after its model. */
#include <string.h>

#include "model/load/tokenizer_json.h"
#include "model/text/patterns.h"

static const char *type_of(const json_t *step)
{
    return json_file_text(step, "type", "");
}

static bool refuse(const json_t *step, const char *key, GError **error)
{
    return json_field_refuse(step, type_of(step), key, error);
}

static bool refuse_order(const json_t *step, GError **error)
{
    return fail(error, ERROR_INPUT, "%s with these settings is not supported after the steps before it", type_of(step));
}

/* The index of a field's value in `names`, which ends with NULL; 0 if it is absent, and -1 if it is none of them. */
static int choice(const json_t *object, const char *key, const char *const *names)
{
    for (int i = 0; names[i]; i++)
        if (!json_field(object, key) || json_field_is(object, key, names[i]))
            return i;
    return -1;
}

static bool read_nfc(tokenizer *t, const json_t *step G_GNUC_UNUSED, GError **error G_GNUC_UNUSED)
{
    t->normalizer.composes = true;
    return true;
}

static bool read_prepend(tokenizer *t, const json_t *step, GError **error)
{
    if (t->normalizer.prepends_mark)
        return refuse_order(step, error);
    t->normalizer.prepends_mark = true;
    return json_field_is(step, "prepend", TEXT_SPACE_MARK) || refuse(step, "prepend", error);
}

static bool read_replace(tokenizer *t, const json_t *step, GError **error)
{
    t->normalizer.marks_spaces = true;
    if (!json_field_is(json_object_get(step, "pattern"), "String", " "))
        return refuse(step, "pattern", error);
    return json_field_is(step, "content", TEXT_SPACE_MARK) || refuse(step, "content", error);
}

/* A stage that comes after the spelling sees the spelled characters. */
static bool add_stage(tokenizer *t, split_rule rule, GError **error)
{
    return splitter_add(t->spelling == SPELL_AS_IS ? &t->splitter : &t->spelled_splitter, rule, error);
}

static bool add_pattern(tokenizer *t, text_pattern pattern, GError **error)
{
    return add_stage(t, (split_rule){.pattern = pattern_expression(pattern)}, error);
}

/* After a split, a prefix would go before each word. */
static bool set_prefix(tokenizer *t, const json_t *step, vocab_prefix prefix, GError **error)
{
    if (t->spelling != SPELL_AS_IS || t->prefix != PREFIX_NONE || (prefix != PREFIX_NONE && t->splitter))
        return refuse_order(step, error);
    t->prefix = prefix;
    t->prefix_if_missing = true;
    return true;
}

static bool mark_spaces(tokenizer *t, const json_t *step, const char *scheme_key, GError **error)
{
    static const vocab_prefix prefixes[] = {PREFIX_ALL, PREFIX_FIRST, PREFIX_NONE};
    int scheme = choice(step, scheme_key, (const char *[]){"always", "first", "never", NULL});
    if (scheme < 0)
        return refuse(step, scheme_key, error);
    if (!json_field_is(step, "replacement", TEXT_SPACE_MARK))
        return refuse(step, "replacement", error);
    if (!set_prefix(t, step, json_field_flag(step, "add_prefix_space", true) ? prefixes[scheme] : PREFIX_NONE, error))
        return false;
    t->spelling = SPELL_SPACE_MARK;
    return true;
}

static bool read_metaspace(tokenizer *t, const json_t *step, GError **error)
{
    split_rule before_marks = {.pattern = TEXT_SPACE_MARK, .literal = true, .behavior = SPLIT_MERGED_WITH_NEXT};
    return mark_spaces(t, step, "prepend_scheme", error) &&
           (!json_field_flag(step, "split", true) || add_stage(t, before_marks, error));
}

static bool read_piece_metaspace(tokenizer *t, const json_t *step, GError **error)
{
    if (choice(step, "whitespace_match", (const char *[]){"only_space", NULL}) < 0)
        return refuse(step, "whitespace_match", error);
    return mark_spaces(t, step, "prepend", error);
}

static bool read_prefix_space(tokenizer *t, const json_t *step, GError **error)
{
    return t->normalizer.marks_spaces ? refuse_order(step, error) : set_prefix(t, step, PREFIX_ALL, error);
}

static bool read_byte_level(tokenizer *t, const json_t *step, GError **error)
{
    bool prefixes = json_field_flag(step, "add_prefix_space", false);
    if (!(prefixes ? read_prefix_space(t, step, error) : set_prefix(t, step, PREFIX_NONE, error)))
        return false;
    if (json_field_flag(step, "use_regex", true) && !add_pattern(t, PATTERN_GPT2, error))
        return false;
    t->spelling = SPELL_BYTES;
    return true;
}

static bool read_digits(tokenizer *t, const json_t *step, GError **error)
{
    return add_pattern(t, json_field_flag(step, "individual_digits", false) ? PATTERN_DIGIT : PATTERN_NUMBER, error);
}

/* Version 2.0 also names a dialect, and the known expressions mean the same in both. */
static const char *known_expression(const json_t *regex)
{
    if (json_is_object(regex) && json_fields_hold(regex, "", "pattern:s syntax:s", NULL) &&
        choice(regex, "syntax", (const char *[]){"oniguruma", "fancy_regex", NULL}) >= 0)
        regex = json_object_get(regex, "pattern");
    const char *expression = json_string_value(regex);
    return expression && pattern_is_known(expression) ? expression : NULL;
}

static bool read_split(tokenizer *t, const json_t *step, GError **error)
{
    enum { MAX_LITERAL_BYTES = 64 };
    static const char *const behaviors[] = {
        [SPLIT_ISOLATED] = "Isolated",
        [SPLIT_REMOVED] = "Removed",
        [SPLIT_MERGED_WITH_PREVIOUS] = "MergedWithPrevious",
        [SPLIT_MERGED_WITH_NEXT] = "MergedWithNext",
        [SPLIT_CONTIGUOUS] = "Contiguous",
        NULL,
    };
    int behavior = choice(step, "behavior", behaviors);
    if (behavior < 0)
        return refuse(step, "behavior", error);
    const json_t *pattern = json_object_get(step, "pattern");
    const char *literal = json_file_text(pattern, "String", NULL);
    split_rule rule = {
        .pattern = literal ? literal : known_expression(json_object_get(pattern, "Regex")),
        .literal = literal != NULL,
        .inverted = json_field_flag(step, "invert", false),
        .behavior = (split_behavior)behavior,
    };
    if (!rule.pattern || json_object_size(pattern) != 1 ||
        (literal && (!*literal || strlen(literal) > MAX_LITERAL_BYTES)))
        return refuse(step, "pattern", error);
    return add_stage(t, rule, error);
}

static int32_t token_id(const json_t *id)
{
    bool valid = json_is_integer(id) && (uint64_t)json_integer_value(id) < VOCAB_MAX_TOKENS;
    return valid ? (int32_t)json_integer_value(id) : -1;
}

static bool stands_for_text(const json_t *item)
{
    return json_field_is(json_object_get(item, "Sequence"), "id", "A") || json_field_is(item, "seq", "A");
}

/* The one token of a template's item, or -1. */
static int32_t template_token(const json_t *step, const json_t *item)
{
    const char *name = json_file_text(json_object_get(item, "SpecialToken"), "id", NULL);
    const json_t *ids =
        json_object_get(name ? json_object_get(json_object_get(step, "special_tokens"), name) : item, "ids");
    return json_array_size(ids) == 1 ? token_id(json_array_get(ids, 0)) : -1;
}

/* The text, with at most one token on each side. */
static bool read_template(tokenizer *t, const json_t *step, GError **error)
{
    if (t->adds_bos || t->frame.closing >= 0)
        return refuse_order(step, error);
    const json_t *items = json_object_get(step, "single");
    t->bos = template_token(step, json_array_get(items, 0));
    t->adds_bos = t->bos >= 0;
    size_t text_at = t->adds_bos;
    t->frame.closing = template_token(step, json_array_get(items, text_at + 1));
    if (!stands_for_text(json_array_get(items, text_at)) ||
        json_array_size(items) != text_at + 1 + (t->frame.closing >= 0))
        return refuse(step, "single", error);
    if (t->frame.closing >= 0)
        vocab_note(t, "the post_processor ends a text with token %d, which only `tokenize` adds", t->frame.closing);
    return true;
}

#define BYTE_LEVEL_FIELDS "add_prefix_space:b trim_offsets:b use_regex:b"

typedef struct {
    const char *key, *sequence_key;
    struct {
        const char *type, *fields;
        bool (*read)(tokenizer *t, const json_t *step, GError **error); /* NULL: it changes no id */
    } steps[5];
} stage;

static const stage stages[] = {
    {"normalizer",
     "normalizers",
     {{"NFC", "", read_nfc}, {"Prepend", "prepend:s", read_prepend}, {"Replace", "pattern:o content:s", read_replace}}},
    {"piece_normalizer",
     "piece_normalizers",
     {{"Metaspace", "replacement:s prepend:s whitespace_match:s", read_piece_metaspace},
      {"PrefixSpace", "", read_prefix_space}}},
    {"pre_tokenizer",
     "pretokenizers",
     {{"ByteLevel", BYTE_LEVEL_FIELDS, read_byte_level},
      {"Digits", "individual_digits:b", read_digits},
      {"Metaspace", "replacement:s str_rep:s prepend_scheme:s add_prefix_space:b split:b", read_metaspace},
      {"Split", "pattern:o behavior:s invert:b", read_split}}},
    {"post_processor",
     "processors",
     {{"ByteLevel", BYTE_LEVEL_FIELDS}, {"TemplateProcessing", "single:a pair:a special_tokens:o", read_template}}},
};

static bool read_step(tokenizer *t, const stage *s, const json_t *step, GError **error);

static bool read_sequence(tokenizer *t, const stage *s, const json_t *step, GError **error)
{
    g_autofree char *fields = g_strdup_printf("type:s %s:a", s->sequence_key);
    if (!json_fields_hold(step, "Sequence", fields, error))
        return false;
    const json_t *sequence = json_object_get(step, s->sequence_key);
    for (size_t i = 0; i < json_array_size(sequence); i++)
        if (!read_step(t, s, json_array_get(sequence, i), error))
            return false;
    return true;
}

static bool read_step(tokenizer *t, const stage *s, const json_t *step, GError **error)
{
    if (json_field_is(step, "type", "Sequence"))
        return read_sequence(t, s, step, error);
    g_autoptr(GString) known = g_string_new(NULL);
    for (size_t i = 0; s->steps[i].type; i++) {
        if (json_field_is(step, "type", s->steps[i].type)) {
            g_autofree char *fields = g_strconcat("type:s ", s->steps[i].fields, NULL);
            return json_fields_hold(step, type_of(step), fields, error) &&
                   (!s->steps[i].read || s->steps[i].read(t, step, error));
        }
        g_string_append_printf(known, "%s%s", i ? ", " : "", s->steps[i].type);
    }
    return fail(error, ERROR_INPUT, "the %s '%.100s' is not supported (only %s)", s->key, type_of(step), known->str);
}

static const char *const directions[] = {"Right", "Left", NULL};

/* A number of tokens that is at least 1, or else 0. */
static size_t length_of(const json_t *value)
{
    enum { MAX_LENGTH = 1 << 24 };
    json_int_t length = json_integer_value(value);
    return length > 0 && length <= MAX_LENGTH ? (size_t)length : 0;
}

static bool read_truncation(tokenizer *t, const json_t *truncation, GError **error)
{
    if (!json_fields_hold(truncation, "truncation", "direction:s max_length:i strategy:s stride:i", error))
        return false;
    if (choice(truncation, "direction", directions) < 0)
        return json_field_refuse(truncation, "truncation", "direction", error);
    if (choice(truncation, "strategy", (const char *[]){"LongestFirst", "OnlyFirst", NULL}) < 0)
        return json_field_refuse(truncation, "truncation", "strategy", error);
    t->frame.cuts_left = json_field_is(truncation, "direction", "Left");
    t->frame.max_length = length_of(json_object_get(truncation, "max_length"));
    vocab_note(t, "tokenizer.json asks for truncation to %zu tokens, which only `tokenize` applies",
               t->frame.max_length);
    return t->frame.max_length || json_field_refuse(truncation, "truncation", "max_length", error);
}

static bool read_padding(tokenizer *t, const json_t *padding, GError **error)
{
    const char *fields = "strategy:so direction:s pad_to_multiple_of:i pad_id:i pad_type_id:i pad_token:s";
    if (!json_fields_hold(padding, "padding", fields, error))
        return false;
    const json_t *multiple = json_field(padding, "pad_to_multiple_of");
    t->frame.pad_length = length_of(json_object_get(json_object_get(padding, "strategy"), "Fixed"));
    t->frame.pad_multiple = length_of(multiple);
    t->frame.pad = token_id(json_object_get(padding, "pad_id"));
    t->frame.pads_left = json_field_is(padding, "direction", "Left");
    if (choice(padding, "direction", directions) < 0)
        return json_field_refuse(padding, "padding", "direction", error);
    if (!t->frame.pad_length && !json_field_is(padding, "strategy", "BatchLongest"))
        return json_field_refuse(padding, "padding", "strategy", error);
    if (json_integer_value(multiple) && !t->frame.pad_multiple)
        return json_field_refuse(padding, "padding", "pad_to_multiple_of", error);
    if (t->frame.pad_length || t->frame.pad_multiple)
        vocab_note(t, "tokenizer.json asks for padding, which only `tokenize` applies");
    return t->frame.pad >= 0 || json_field_refuse(padding, "padding", "pad_id", error);
}

bool tokenizer_json_read_steps(tokenizer *t, const json_t *root, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(stages); i++) {
        const json_t *step = json_field(root, stages[i].key);
        if (step && !read_step(t, &stages[i], step, error))
            return false;
    }
    const json_t *truncation = json_field(root, "truncation"), *padding = json_field(root, "padding");
    return (!truncation || read_truncation(t, truncation, error)) && (!padding || read_padding(t, padding, error));
}
