#include "model/text/patterns.h"

#define CONTRACTION "(?i:'s|'t|'re|'ve|'m|'ll|'d)"
#define ASCII_CONTRACTION "(?:'[sS]|'[tT]|'[rR][eE]|'[vV][eE]|'[mM]|'[lL][lL]|'[dD])"
#define LEAD "[^\\r\\n\\p{L}\\p{N}]?"
#define SYMBOLS " ?[^\\s\\p{L}\\p{N}]+"
#define SPACES "\\s+(?!\\S)|\\s+"
#define LINES "\\s*[\\r\\n]+|" SPACES
#define UPPER "[\\p{Lu}\\p{Lt}\\p{Lm}\\p{Lo}\\p{M}]"
#define LOWER "[\\p{Ll}\\p{Lm}\\p{Lo}\\p{M}]"
#define CASED_WORD(ending) LEAD UPPER "*" LOWER "+" ending "|" LEAD UPPER "+" LOWER "*" ending
#define LETTERS_AND_MARKS_BUT(range) "[^" range "\\p{C}\\p{N}\\p{P}\\p{S}\\p{Z}]"
#define ASCII_SYMBOL "[!\"#$%&'()*+,\\-./:;<=>?@\\[\\\\\\]^_`{|}~]"

static const char *const expressions[PATTERN_COUNT] = {
    [PATTERN_GPT2] = "'s|'t|'re|'ve|'m|'ll|'d| ?\\p{L}+| ?\\p{N}+|" SYMBOLS "|" SPACES,
    [PATTERN_LLAMA3] = CONTRACTION "|" LEAD "\\p{L}+|\\p{N}{1,3}|" SYMBOLS "[\\r\\n]*|" LINES,
    [PATTERN_QWEN2] = CONTRACTION "|" LEAD "\\p{L}+|\\p{N}|" SYMBOLS "[\\r\\n]*|" LINES,
    [PATTERN_QWEN35] = CONTRACTION "|" LEAD "[\\p{L}\\p{M}]+|\\p{N}| ?[^\\s\\p{L}\\p{M}\\p{N}]+[\\r\\n]*|" LINES,
    [PATTERN_TEKKEN] = CASED_WORD("") "|\\p{N}|" SYMBOLS "[\\r\\n/]*|" LINES,
    [PATTERN_O200K] = CASED_WORD(CONTRACTION "?") "|\\p{N}{1,3}|" SYMBOLS "[\\r\\n/]*|" LINES,
    [PATTERN_DEEPSEEK3] =
        ASCII_SYMBOL "[A-Za-z]+|[^\\r\\n\\p{L}\\p{P}\\p{S}]?[\\p{L}\\p{M}]+| ?[\\p{P}\\p{S}]+[\\r\\n]*|" LINES,
    [PATTERN_HAN_AND_KANA] = "[\u4E00-\u9FA5\u3040-\u309F\u30A0-\u30FF]+",
    [PATTERN_PUNCTUATION] = "[\\p{P}$+<=>^~|]+",
    [PATTERN_DIGIT] = "\\p{N}",
    [PATTERN_NUMBER] = "\\p{N}+",
    [PATTERN_UP_TO_3_DIGITS] = "\\p{N}{1,3}",
    [PATTERN_3_ASCII_DIGITS] = "[0-9][0-9][0-9]",
};

const char *pattern_expression(text_pattern pattern)
{
    return expressions[pattern];
}

bool pattern_is_known(const char *expression)
{
    enum { LONGER_THAN_ANY = 1024 };
    if (strlen(expression) > LONGER_THAN_ANY)
        return false;
    g_autoptr(GString) usual = g_string_new(expression);
    g_string_replace(usual, "\r\n", "\\r\\n", 0);
    g_string_replace(usual, ASCII_CONTRACTION, CONTRACTION, 0);
    for (int p = PATTERN_NONE + 1; p < PATTERN_COUNT; p++)
        if (g_str_equal(usual->str, expressions[p]))
            return true;
    return false;
}

char *pattern_with_ascii_case(text_pattern pattern)
{
    GString *expression = g_string_new(expressions[pattern]);
    g_string_replace(expression, CONTRACTION, ASCII_CONTRACTION, 0);
    g_string_replace(expression, UPPER, LETTERS_AND_MARKS_BUT("a-z"), 0);
    g_string_replace(expression, LOWER, LETTERS_AND_MARKS_BUT("A-Z"), 0);
    return g_string_free(expression, false);
}
