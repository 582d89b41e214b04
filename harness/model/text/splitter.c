#include "model/text/splitter.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include "model/text/normalize.h"

enum { MAX_STAGES = 8 };

typedef struct {
    pcre2_code *code;
    split_behavior behavior;
    bool inverted;
} stage;

struct splitter {
    stage stages[MAX_STAGES];
    size_t n_stages;
    pcre2_match_context *limits;
};

/* PCRE2's \s also holds U+180E, which is no longer white space in Unicode. */
#define WHITE_SPACE "\\t-\\r\\x{85}\\p{Z}"

static pcre2_code *compile(split_rule rule, int *problem)
{
    g_autoptr(GString) pattern = g_string_new(rule.pattern);
    if (!rule.literal) {
        g_string_replace(pattern, "[^\\s", "[^" WHITE_SPACE, 0);
        g_string_replace(pattern, "\\s", "[" WHITE_SPACE "]", 0);
        g_string_replace(pattern, "\\S", "[^" WHITE_SPACE "]", 0);
    }
    PCRE2_SIZE at = 0;
    uint32_t options = PCRE2_UTF | (rule.literal ? PCRE2_LITERAL : PCRE2_UCP);
    return pcre2_compile((PCRE2_SPTR)pattern->str, pattern->len, options, problem, &at, NULL);
}

bool splitter_add(splitter **s, split_rule rule, GError **error)
{
    if (!*s) {
        *s = g_new0(splitter, 1);
        (*s)->limits = pcre2_match_context_create(NULL);
        pcre2_set_match_limit((*s)->limits, UINT32_MAX);
    }
    if ((*s)->n_stages == MAX_STAGES)
        return fail(error, ERROR_INPUT, "the pre-tokenizer has more than %d stages", MAX_STAGES);
    int problem = 0;
    pcre2_code *code = compile(rule, &problem);
    if (!code)
        return fail(error, ERROR_INPUT, "this PCRE2 cannot compile the pre-tokenizer (error %d)", problem);
    pcre2_jit_compile(code, PCRE2_JIT_COMPLETE); /* where it fails, matching is only slower */
    (*s)->stages[(*s)->n_stages++] = (stage){.code = code, .behavior = rule.behavior, .inverted = rule.inverted};
    return true;
}

void splitter_free(splitter *s)
{
    if (!s)
        return;
    for (size_t i = 0; i < s->n_stages; i++)
        pcre2_code_free(s->stages[i].code);
    pcre2_match_context_free(s->limits);
    g_free(s);
}

typedef struct {
    const splitter *splitter;
    pcre2_match_data *match;
    splitter_sink *sink;
    void *context;
} splitting;

/* The word that a stage has begun. */
typedef struct {
    const char *text;
    size_t length;
    bool ends_in_delimiter;
} open_word;

static void split(const splitting *job, size_t depth, const char *text, size_t length);

static bool continues_word(split_behavior behavior, bool after_delimiter, bool is_delimiter)
{
    if (behavior == SPLIT_MERGED_WITH_PREVIOUS)
        return is_delimiter && !after_delimiter;
    if (behavior == SPLIT_MERGED_WITH_NEXT)
        return !is_delimiter && after_delimiter;
    return behavior == SPLIT_CONTIGUOUS && is_delimiter == after_delimiter;
}

/* Takes the next `length` bytes: a match, or what lies between two. */
static void take(const splitting *job, size_t depth, open_word *word, size_t length, bool matched)
{
    const stage *s = &job->splitter->stages[depth];
    bool is_delimiter = matched != s->inverted;
    if (!length)
        return;
    if (!continues_word(s->behavior, word->ends_in_delimiter, is_delimiter)) {
        split(job, depth + 1, word->text, word->length);
        word->text += word->length;
        word->length = 0;
    }
    if (is_delimiter && s->behavior == SPLIT_REMOVED)
        word->text += length;
    else
        word->length += length;
    word->ends_in_delimiter = is_delimiter;
}

static void split(const splitting *job, size_t depth, const char *text, size_t length)
{
    if (!length)
        return;
    if (depth == job->splitter->n_stages) {
        job->sink(job->context, text, length);
        return;
    }
    open_word word = {.text = text};
    for (size_t at = 0; at < length;) {
        /* Without NO_UTF_CHECK each match would read the whole text. */
        bool found = pcre2_match(job->splitter->stages[depth].code, (PCRE2_SPTR)text, length, at, PCRE2_NO_UTF_CHECK,
                                 job->match, job->splitter->limits) >= 0;
        const PCRE2_SIZE *span = pcre2_get_ovector_pointer(job->match);
        size_t start = found ? span[0] : length, end = found ? span[1] : length;
        take(job, depth, &word, start - at, false);
        take(job, depth, &word, end - start, true);
        at = end;
    }
    split(job, depth + 1, word.text, word.length);
}

void splitter_run(const splitter *s, const char *text, size_t length, splitter_sink *sink, void *context)
{
    if (!s) {
        sink(context, text, length);
        return;
    }
    splitting job = {.splitter = s, .match = pcre2_match_data_create(1, NULL), .sink = sink, .context = context};
    for (size_t at = 0; at < length;) {
        size_t valid = text_run_length(text + at, length - at, true);
        size_t stray = text_run_length(text + at + valid, length - at - valid, false);
        split(&job, 0, text + at, valid);
        if (stray)
            sink(context, text + at + valid, stray);
        at += valid + stray;
    }
    pcre2_match_data_free(job.match);
}
