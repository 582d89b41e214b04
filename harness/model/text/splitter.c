#include "model/text/splitter.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

enum { MAX_STAGES = 4 };

struct splitter {
    pcre2_code *stages[MAX_STAGES];
    size_t n_stages;
    pcre2_match_context *limits;
};

#define CONTRACTION "(?i:'s|'t|'re|'ve|'m|'ll|'d)"
#define LEAD "[^\\r\\n\\p{L}\\p{N}]?"
#define SYMBOLS " ?[^\\s\\p{L}\\p{N}]+"
#define SPACES "\\s+(?!\\S)|\\s+"
#define LINES "\\s*[\\r\\n]+|" SPACES
#define UPPER "[\\p{Lu}\\p{Lt}\\p{Lm}\\p{Lo}\\p{M}]"
#define LOWER "[\\p{Ll}\\p{Lm}\\p{Lo}\\p{M}]"

static const char *const patterns[SPLIT_PATTERN_COUNT] = {
    [SPLIT_GPT2] = "'s|'t|'re|'ve|'m|'ll|'d| ?\\p{L}+| ?\\p{N}+|" SYMBOLS "|" SPACES,
    [SPLIT_LLAMA3] = CONTRACTION "|" LEAD "\\p{L}+|\\p{N}{1,3}|" SYMBOLS "[\\r\\n]*|" LINES,
    [SPLIT_QWEN2] = CONTRACTION "|" LEAD "\\p{L}+|\\p{N}|" SYMBOLS "[\\r\\n]*|" LINES,
    [SPLIT_TEKKEN] = LEAD UPPER "*" LOWER "+|" LEAD UPPER "+" LOWER "*|\\p{N}|" SYMBOLS "[\\r\\n/]*|" LINES,
    [SPLIT_DIGIT] = "\\p{N}",
    [SPLIT_NUMBER] = "\\p{N}+",
    [SPLIT_SPACE] = "[ \\x{2581}][^ \\x{2581}]*",
};

int splitter_find_pattern(const char *expression)
{
    for (int p = 0; p < SPLIT_PATTERN_COUNT; p++)
        if (g_strcmp0(expression, patterns[p]) == 0)
            return p;
    return -1;
}

bool splitter_add(splitter **s, split_pattern pattern, GError **error)
{
    if (!*s) {
        *s = g_new0(splitter, 1);
        (*s)->limits = pcre2_match_context_create(NULL);
        pcre2_set_match_limit((*s)->limits, UINT32_MAX);
    }
    if ((*s)->n_stages == MAX_STAGES)
        return fail(error, ERROR_INPUT, "the pre-tokenizer has more than %d stages", MAX_STAGES);
    int code = 0;
    PCRE2_SIZE at = 0;
    pcre2_code *stage =
        pcre2_compile((PCRE2_SPTR)patterns[pattern], PCRE2_ZERO_TERMINATED, PCRE2_UTF | PCRE2_UCP, &code, &at, NULL);
    if (!stage)
        return fail(error, ERROR_INPUT, "this PCRE2 cannot compile the pre-tokenizer (error %d)", code);
    pcre2_jit_compile(stage, PCRE2_JIT_COMPLETE); /* where it fails, matching is only slower */
    (*s)->stages[(*s)->n_stages++] = stage;
    return true;
}

void splitter_free(splitter *s)
{
    if (!s)
        return;
    for (size_t i = 0; i < s->n_stages; i++)
        pcre2_code_free(s->stages[i]);
    pcre2_match_context_free(s->limits);
    g_free(s);
}

typedef struct {
    const splitter *splitter;
    pcre2_match_data *match;
    splitter_sink *sink;
    void *context;
} splitting;

static void split(const splitting *job, size_t stage, const char *text, size_t length)
{
    if (length && stage == job->splitter->n_stages) {
        job->sink(job->context, text, length);
        return;
    }
    for (size_t at = 0; at < length;) {
        /* Without NO_UTF_CHECK each match would read the whole text. */
        bool found = pcre2_match(job->splitter->stages[stage], (PCRE2_SPTR)text, length, at, PCRE2_NO_UTF_CHECK,
                                 job->match, job->splitter->limits) >= 0;
        const PCRE2_SIZE *span = pcre2_get_ovector_pointer(job->match);
        size_t start = found ? span[0] : length, end = found ? span[1] : length;
        split(job, stage + 1, text + at, start - at);
        split(job, stage + 1, text + start, end - start);
        at = end;
    }
}

void splitter_run(const splitter *s, const char *text, size_t length, splitter_sink *sink, void *context)
{
    splitting job = {.splitter = s, .match = pcre2_match_data_create(1, NULL), .sink = sink, .context = context};
    split(&job, 0, text, length);
    pcre2_match_data_free(job.match);
}
