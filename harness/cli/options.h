/* Reads a command line into the variables that a command's options point to. */
#pragma once

#include <stdint.h>

#include "result/reporter.h"

typedef struct {
    const char *name;
    unsigned value;
} cli_choice;

/* An option that is not given leaves its variable as it is. */
typedef struct {
    const char *syntax; /* as the help shows it: "--seed N", "-j, --jobs N", "--resume" */
    const char *help;

    /* One of these. Texts last as long as the `cli`. */
    bool *flag;
    const char **text;
    char ***list;        /* it may be repeated */
    const char **output; /* a file, where "-" is standard output, which then takes nothing else */
    double *real;
    double *seconds;  /* not negative */
    size_t *count;    /* from `low` to `high`, which by default is INT32_MAX */
    unsigned *choice; /* the value of one of `choices`, which end with {0} */

    int64_t low, high;
    const cli_choice *choices;
} cli_option;

typedef struct {
    const char *name;
    const char *operands; /* as in the usage line: "MODEL", "OLD NEW" */
    const char *summary;  /* one line */
    const char *example;  /* lines that end its --help */
    size_t min_operands, max_operands;
} cli_usage;

/* One run of a command. */
typedef struct {
    const cli_usage *usage;
    char **words; /* from the command's name on */
    bool wants_help;

    /* After cli_parse(). Every command takes --device and --json. */
    char **operands;
    const char *device;
    reporter out;
    bool quiet; /* standard output takes a file, and no results for people */

    /* The parser's own. */
    GArray *options;
    char **arguments;
} cli;

void cli_clear(cli *c);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(cli, cli_clear)

/* `options` end with {0}. */
void cli_add_options(cli *c, const cli_option *options);

/* The same, and *given gets the name of one of them that the command line has, if any. */
void cli_add_watched_options(cli *c, const cli_option *options, const char **given);

/* False on an error, and after it has printed the help. */
bool cli_parse(cli *c, GError **error);
