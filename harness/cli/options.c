#include "cli/options.h"

#include <stdio.h>
#include <string.h>

#include "base/text.h"

/* An option, and what GLib's parser makes of it. */
typedef struct {
    cli_option option;
    char brief[3]; /* "-j", or empty */
    char *name;    /* with its dashes */
    const char **given;
    gboolean is_set;
    char **values;
} parsed_option;

static void parsed_option_clear(void *data)
{
    parsed_option *p = data;
    g_free(p->name);
    g_strfreev(p->values);
}

void cli_clear(cli *c)
{
    g_clear_pointer(&c->options, g_array_unref);
    g_strfreev(c->arguments);
}

void cli_add_options(cli *c, const cli_option *options)
{
    cli_add_watched_options(c, options, NULL);
}

void cli_add_watched_options(cli *c, const cli_option *options, const char **given)
{
    if (!c->options) {
        c->options = g_array_new(false, false, sizeof(parsed_option));
        g_array_set_clear_func(c->options, parsed_option_clear);
    }
    for (const cli_option *option = options; option->syntax; option++) {
        const char *name = strstr(option->syntax, "--");
        parsed_option p = {
            .option = *option,
            .name = g_strndup(name, strcspn(name, " ")),
            .given = given,
        };
        if (name != option->syntax)
            g_strlcpy(p.brief, option->syntax, sizeof p.brief);
        g_array_append_val(c->options, p);
    }
}

static parsed_option *option_at(const cli *c, size_t index)
{
    return &g_array_index(c->options, parsed_option, index);
}

static void print_help(const cli *c)
{
    const cli_usage *usage = c->usage;
    printf("Usage: assay %s [OPTION...] %s\n\n%s.\n\nOptions:\n", usage->name, usage->operands ? usage->operands : "",
           usage->summary);
    for (size_t i = 0; i < c->options->len; i++) {
        const parsed_option *p = option_at(c, i);
        const char *long_form = strstr(p->option.syntax, "--");
        g_autofree char *padded = g_strconcat(long_form, p->option.flag ? " " : "", NULL);
        printf("  %-4.*s%-24s %s\n", (int)(long_form - p->option.syntax), p->option.syntax, padded, p->option.help);
    }
    fputs("\nExample:\n", stdout);
    g_auto(GStrv) lines = g_strsplit(usage->example, "\n", -1);
    for (char **line = lines; *line; line++)
        printf("  %s\n", *line);
}

/* The option that a word such as --seed, -j or -j4 starts with, or NULL. */
static const parsed_option *find_option(const cli *c, const char *word)
{
    for (size_t i = 0; word[0] == '-' && word[1] && i < c->options->len; i++) {
        const parsed_option *p = option_at(c, i);
        if (word[1] == '-' ? g_str_equal(word, p->name) : word[1] == p->brief[1])
            return p;
    }
    return NULL;
}

/* GLib takes -j 4 and not -j4. A word that is an option's value, or follows --, stays whole. */
static GStrv detach_values(const cli *c)
{
    g_autoptr(GStrvBuilder) detached = g_strv_builder_new();
    bool is_value = false, are_operands = false;
    for (char **words = c->words; *words; words++) {
        const char *word = *words;
        are_operands |= !is_value && g_str_equal(word, "--");
        const parsed_option *p = is_value || are_operands ? NULL : find_option(c, word);
        bool takes_value = p && !p->option.flag;
        bool attached = takes_value && word[1] != '-' && word[2];
        if (attached)
            g_strv_builder_add(detached, (char[]){'-', word[1], '\0'});
        g_strv_builder_add(detached, attached ? word + 2 : word);
        is_value = takes_value && !attached;
    }
    return g_strv_builder_end(detached);
}

/* GLib's message for an unknown option names it, and no more. */
static bool explain(const cli *c, const GError *cause, GError **error)
{
    g_autofree const char **known = g_new0(const char *, c->options->len + 1);
    for (size_t i = 0; i < c->options->len; i++)
        known[i] = option_at(c, i)->name;
    for (char **word = c->words; cause->code == G_OPTION_ERROR_UNKNOWN_OPTION && *word; word++)
        if (**word == '-' && g_str_has_suffix(cause->message, *word)) {
            g_autofree char *name = g_strndup(*word, strcspn(*word, "="));
            return text_unknown("option", name, known, error);
        }
    return fail(error, ERROR_INPUT, "%c%s", g_ascii_tolower(cause->message[0]), cause->message + 1);
}

/* Values are taken as file names, which may hold any bytes. */
static bool split_arguments(cli *c, GError **error)
{
    g_autofree GOptionEntry *entries = g_new0(GOptionEntry, c->options->len + 1);
    for (size_t i = 0; i < c->options->len; i++) {
        parsed_option *p = option_at(c, i);
        entries[i] = (GOptionEntry){
            .long_name = p->name + strlen("--"),
            .short_name = p->brief[1],
            .arg = p->option.flag ? G_OPTION_ARG_NONE : G_OPTION_ARG_FILENAME_ARRAY,
            .arg_data = p->option.flag ? (void *)&p->is_set : &p->values,
        };
    }
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_option_context_set_help_enabled(context, false);
    g_option_context_add_main_entries(context, entries, NULL);
    c->arguments = detach_values(c);
    g_autoptr(GError) cause = NULL;
    if (!g_option_context_parse_strv(context, &c->arguments, &cause))
        return explain(c, cause, error);
    c->operands = c->arguments + 1;
    return true;
}

static bool read_choice(const parsed_option *p, const char *text, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (const cli_choice *choice = p->option.choices; choice->name; choice++)
        g_ptr_array_add(names, (void *)choice->name);
    g_ptr_array_add(names, NULL);
    g_autofree char *what = g_strconcat(p->name, " type", NULL);
    int index = text_choose(what, text, (const char *const *)names->pdata, error);
    if (index >= 0)
        *p->option.choice = p->option.choices[index].value;
    return index >= 0;
}

static bool read_count(const parsed_option *p, const char *text, GError **error)
{
    int64_t number = 0;
    if (!text_integer(p->name, text, p->option.low, p->option.high ? p->option.high : INT32_MAX, &number, error))
        return false;
    *p->option.count = (size_t)number;
    return true;
}

/* Of an option that is given twice and is no list, the last value holds. */
static bool store(const parsed_option *p, GError **error)
{
    const cli_option *option = &p->option;
    if (!p->is_set && !p->values)
        return true;
    const char *text = p->values ? p->values[g_strv_length(p->values) - 1] : NULL;
    if (p->given)
        *p->given = *p->brief ? p->brief : p->name;
    if (option->count)
        return read_count(p, text, error);
    if (option->choice)
        return read_choice(p, text, error);
    if (option->real)
        return text_real(p->name, text, option->real, error);
    if (option->seconds)
        return text_real(p->name, text, option->seconds, error) &&
               (*option->seconds >= 0 || fail(error, ERROR_INPUT, "%s cannot be negative", p->name));
    if (option->flag)
        *option->flag = true;
    else if (option->list)
        *option->list = p->values;
    else
        *(option->output ? option->output : option->text) = text;
    return true;
}

static bool claim_standard_output(cli *c, GError **error)
{
    const char *claimed = NULL;
    for (size_t i = 0; i < c->options->len; i++) {
        const parsed_option *p = option_at(c, i);
        if (!p->option.output || g_strcmp0(*p->option.output, "-") != 0)
            continue;
        if (claimed)
            return fail(error, ERROR_INPUT, "standard output cannot take both %s and %s", p->name, claimed);
        claimed = p->name;
    }
    c->quiet = claimed != NULL;
    return true;
}

bool cli_parse(cli *c, GError **error)
{
    cli_add_options(
        c, (cli_option[]){
               {"-d, --device DEVICE",
                "One of all, cpu, vulkan, opencl, gles and webgpu, then :INDEX or :PART-OF-NAME; a list requires each",
                .text = &c->device},
               {"--json FILE", "Write the results as JSON; - is standard output", .output = &c->out.json},
               {"-h, --help", "Show this help", .flag = &c->wants_help},
               {0},
           });
    if (!split_arguments(c, error))
        return false;
    c->wants_help |= option_at(c, c->options->len - 1)->is_set;
    if (c->wants_help) {
        print_help(c);
        return false;
    }
    const cli_usage *usage = c->usage;
    size_t count = g_strv_length(c->operands);
    if (count < usage->min_operands)
        return fail(error, ERROR_INPUT, "too few arguments: assay %s %s", usage->name, usage->operands);
    if (count > usage->max_operands)
        return fail(error, ERROR_INPUT, "unexpected argument '%s'", c->operands[usage->max_operands]);
    for (size_t i = 0; i < c->options->len; i++)
        if (!store(option_at(c, i), error))
            return false;
    return claim_standard_output(c, error);
}
