#include "mutate/mechanical.h"

#include <inttypes.h>
#include <string.h>

#include "kernel/language.h"
#include "kernel/portable.h"
#include "kernel/source.h"
#include "mutate/live.h"

typedef struct {
    const kernel *kernel;
    GPtrArray *mutants;
    GHashTable *known; /* variants share most of their code */
    const GArray *code;
} planter;

/* Puts `text` in place of the bytes from `start` to `end` of the token's file. */
static void plant(planter *p, const char *kind, const token *t, size_t start, size_t end, const char *text)
{
    mutant_edit edit = {.file = t->file, .start = start, .end = end, .text = text};
    if (portable_is_prelude(p->kernel, edit.file))
        return;
    if (!g_hash_table_add(p->known, g_strdup_printf("%zu %zu %zu %s", edit.file, edit.start, edit.end, edit.text)))
        return;
    mutant *m = mutant_new(NULL, kind, NULL);
    mutant_add_edit(m, edit);
    g_ptr_array_add(p->mutants, m);
}

static void replace(planter *p, const char *kind, const token *t, const char *text)
{
    plant(p, kind, t, t->start, t->end, text);
}

static bool is_name(const token *t)
{
    return t->kind == TOKEN_WORD && !token_is(t, "return else case do");
}

static bool ends_operand(const token *t)
{
    return is_name(t) || t->kind == TOKEN_NUMBER || token_is(t, ") ]");
}

static bool is_type(const token *t)
{
    return g_regex_match_simple("^(const|void|size_t|(u?(char|short|int|long)|half|float|double)\\d*)$", t->text,
                                G_REGEX_RAW, 0);
}

static void swap_operator(planter *p, gssize at)
{
    static const struct {
        const char *from, *to, *kind;
    } binary[] = {
        {"<", "<=", "bound"},     {"<=", "<", "bound"},     {">", ">=", "bound"},       {">=", ">", "bound"},
        {"==", "!=", "operator"}, {"!=", "==", "operator"}, {"+", "-", "operator"},     {"-", "+", "operator"},
        {"*", "+", "operator"},   {"/", "*", "operator"},   {"%", "/", "operator"},     {"&&", "||", "operator"},
        {"||", "&&", "operator"}, {"<<", ">>", "operator"}, {">>", "<<", "operator"},   {"&", "|", "operator"},
        {"|", "&", "operator"},   {"^", "|", "operator"},   {"+=", "=", "operator"},    {"+=", "-=", "operator"},
        {"-=", "+=", "operator"}, {"*=", "=", "operator"},  {"/=", "*=", "operator"},   {"|=", "=", "operator"},
        {"&=", "=", "operator"},  {"^=", "=", "operator"},  {">>=", "<<=", "operator"}, {"<<=", ">>=", "operator"},
    };
    const token *t = token_at(p->code, at), *before = token_at(p->code, at - 1);
    if (token_is(t, "++ --"))
        replace(p, "operator", t, token_is(t, "++") ? "--" : "++");
    else if (!ends_operand(before) && token_is(t, "- ! ~"))
        replace(p, "operator", t, "");
    for (size_t i = 0; i < G_N_ELEMENTS(binary); i++)
        if (token_is(t, binary[i].from) && ends_operand(before) && !is_type(before))
            replace(p, binary[i].kind, t, binary[i].to);
}

static void swap_word(planter *p, gssize at)
{
    static const char *const calls[][2] = {
        {"min", "max"},
        {"max", "min"},
        {"fmin", "fmax"},
        {"fmax", "fmin"},
        {"abs", ""},
        {"fabs", ""},
        {"exp", "exp2"},
        {"exp2", "exp"},
        {"sin", "cos"},
        {"cos", "sin"},
        {"subgroupAdd", ""},
        {"subgroupMax", ""},
        {"lessThan", "lessThanEqual"},
    };
    static const char *const components[][2] = {{"x", "y"}, {"y", "x"}, {"z", "w"}, {"w", "z"}};
    const token *t = token_at(p->code, at);
    for (size_t i = 0; i < G_N_ELEMENTS(calls); i++)
        if (token_is(t, calls[i][0]) && token_is(token_at(p->code, at + 1), "("))
            replace(p, "operator", t, calls[i][1]);
    for (size_t i = 0; i < G_N_ELEMENTS(components); i++)
        if (token_is(t, components[i][0]) && token_is(token_at(p->code, at - 1), "."))
            replace(p, "index", t, components[i][1]);
}

/* An integer gains 1. A mask, which is written in hexadecimal, and a float are halved. Zero becomes one. */
static void change_constant(planter *p, gssize at)
{
    const token *t = token_at(p->code, at);
    if (t->kind != TOKEN_NUMBER)
        return;
    bool hexadecimal = g_ascii_strncasecmp(t->text, "0x", 2) == 0;
    char *suffix = NULL, digits[G_ASCII_DTOSTR_BUF_SIZE];
    if (strpbrk(t->text, hexadecimal ? "pP" : ".eE")) {
        double value = g_ascii_strtod(t->text, &suffix);
        g_ascii_formatd(digits, sizeof digits, "%.9g", value == 0 ? 1 : value / 2);
        g_strlcat(digits, strpbrk(digits, ".e") ? "" : ".0", sizeof digits);
    } else {
        uint64_t value = g_ascii_strtoull(t->text, &suffix, 0);
        g_snprintf(digits, sizeof digits, hexadecimal ? "0x%" PRIX64 : "%" PRIu64,
                   hexadecimal && value ? value / 2 : value + 1);
    }
    g_autofree char *text = g_strconcat(digits, suffix, NULL);
    replace(p, "constant", t, text);
}

/* Whether the bracket at `open` sizes an array, or is one of an attribute's such as [[unroll]]. */
static bool is_no_index(const GArray *code, gssize open)
{
    while (token_is(token_at(code, open - 1), "]"))
        open = token_partner(code, open - 1);
    const token *name = token_at(code, open - 1), *before = token_at(code, open - 2);
    return !ends_operand(name) || token_is(token_at(code, open + 1), "[") ||
           (is_name(name) && (is_name(before) || before->in_type));
}

static void shift_index(planter *p, gssize at)
{
    const token *close = token_at(p->code, at);
    bool as_a_constant = token_at(p->code, at - 1)->kind == TOKEN_NUMBER && token_is(token_at(p->code, at - 2), "[ +");
    if (!token_is(close, "]") || as_a_constant)
        return;
    plant(p, "index", close, close->start, close->start, " + 1");
    if (p->kernel->language->converts_no_integers) /* so just one of the two compiles */
        plant(p, "index", close, close->start, close->start, " + 1u");
}

static bool starts_statement(const GArray *code, gssize at)
{
    const token *before = token_at(code, at - 1);
    if (token_is(before, ")")) /* of an if or a loop, or of a macro that stands for one */
        return is_name(token_at(code, token_partner(code, at - 1) - 1)) && token_at(code, at)->kind == TOKEN_WORD;
    int depth = 0;
    for (gssize i = 0; i < at; i++)
        depth += token_is(token_at(code, i), "(") - token_is(token_at(code, i), ")");
    return depth == 0 && token_is(before, "; { } else");
}

/* Without a declaration, or the return of a value, nothing would compile. */
static void drop_statement(planter *p, gssize at)
{
    const token *first = token_at(p->code, at), *second = token_at(p->code, at + 1);
    if (token_is(first, "; { } [ if else for while do switch case default loop let var const") ||
        (first->kind == TOKEN_WORD && (second->kind == TOKEN_WORD || second->in_type || is_type(first))) ||
        (token_is(first, "return") && !token_is(second, ";")) || !starts_statement(p->code, at))
        return;
    gssize end = at;
    while (end < p->code->len && !token_is(token_at(p->code, end), "; { }"))
        end = (token_is(token_at(p->code, end), "(") ? token_partner(p->code, end) : end) + 1;
    const token *last = token_at(p->code, end);
    if (token_is(last, ";") && last->file == first->file && last->start > first->start)
        plant(p, strcasestr(first->text, "barrier") && token_is(second, "(") ? "barrier" : "statement", first,
              first->start, last->start, "");
}

static void plant_in(planter *p, const GArray *code)
{
    static void (*const rules[])(planter *, gssize) = {drop_statement, swap_operator, swap_word, change_constant,
                                                       shift_index};
    p->code = code;
    for (gssize at = 0; at < code->len; at++) {
        if (token_is(token_at(code, at), "[") && is_no_index(code, at))
            at = token_partner(code, at);
        else
            for (size_t i = 0; !token_at(code, at)->in_type && i < G_N_ELEMENTS(rules); i++)
                rules[i](p, at);
    }
}

static const mutant_edit *edit_of(const mutant *m)
{
    return &g_array_index(m->edits, mutant_edit, 0);
}

static int in_source_order(const void *first, const void *second)
{
    const mutant_edit *a = edit_of(*(mutant *const *)first), *b = edit_of(*(mutant *const *)second);
    return a->file != b->file ? (int)a->file - (int)b->file : (int)a->start - (int)b->start;
}

static char *word_diff(const kernel *k, const mutant_edit *e)
{
    g_autofree char *text = source_code(k, e->file);
    g_autofree char *file = g_path_get_basename(g_array_index(k->files, kernel_file, e->file).name);
    const char *newline = memrchr(text, '\n', e->start), *line = newline ? newline + 1 : text;
    g_autoptr(GString) name = g_string_new(NULL);
    g_string_printf(name, "%s: %.*s", file, (int)(text + e->start - line), line);
    if (e->end > e->start)
        g_string_append_printf(name, "[-%.*s-]", (int)(e->end - e->start), text + e->start);
    if (*e->text)
        g_string_append_printf(name, "{+%s+}", e->text);
    g_string_append_len(name, text + e->end, (gssize)strcspn(text + e->end, "\n"));
    g_autofree char *valid = g_utf8_make_valid(name->str, -1);
    g_auto(GStrv) words = g_regex_split_simple("[\\s\\\\]+", valid, G_REGEX_RAW, 0);
    return g_strchomp(g_strjoinv(" ", words));
}

/* A name holds no line number, so that it outlasts changes elsewhere in the file. Twins are numbered. */
static void name_all(const kernel *k, GPtrArray *mutants)
{
    g_autoptr(GHashTable) counts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < mutants->len; i++) {
        mutant *m = mutants->pdata[i];
        char *name = word_diff(k, edit_of(m));
        int count = GPOINTER_TO_INT(g_hash_table_lookup(counts, name)) + 1;
        m->name = count > 1 ? g_strdup_printf("%s #%d", name, count) : g_strdup(name);
        g_hash_table_insert(counts, name, GINT_TO_POINTER(count));
    }
}

GPtrArray *mutate_mechanical(const kernel *k, const GArray *variants)
{
    g_autoptr(GHashTable) known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    planter p = {.kernel = k, .mutants = g_ptr_array_new_with_free_func((GDestroyNotify)mutant_free), .known = known};
    for (guint v = 0; source_is_text(k) && v < variants->len; v++) {
        g_autoptr(GPtrArray) bodies = mutate_live_code(k, &g_array_index(variants, kernel_variant, v));
        for (guint i = 0; i < bodies->len; i++)
            plant_in(&p, bodies->pdata[i]);
    }
    g_ptr_array_sort(p.mutants, in_source_order);
    name_all(k, p.mutants);
    return p.mutants;
}

static int by_random_rank(const void *first, const void *second, void *seed)
{
    uint64_t a = rng_stream(*(uint64_t *)seed, (*(mutant *const *)first)->name).state;
    uint64_t b = rng_stream(*(uint64_t *)seed, (*(mutant *const *)second)->name).state;
    return (a > b) - (a < b);
}

void mutate_sample(GPtrArray *mutants, size_t count, uint64_t seed)
{
    g_ptr_array_sort_with_data(mutants, by_random_rank, &seed);
    g_ptr_array_set_size(mutants, (int)MIN(mutants->len, count));
    g_ptr_array_sort(mutants, in_source_order);
}
