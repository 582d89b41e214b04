/* An option of a command, or of the library: its name, and the variable that its text is read into. */
#pragma once

#include <stdint.h>

#include "base/error.h"

typedef struct {
    const char *name;
    unsigned value;
} option_choice;

typedef struct {
    const char *syntax; /* as a command's help shows it: "--seed N", "-j, --jobs N", "--resume" */
    const char *help;

    /* One of these. A text is not copied. */
    bool *flag;
    const char **text;
    const char **input;  /* a file that is read */
    const char **output; /* a file, where "-" is standard output, which then takes nothing else */
    char ***list;        /* of an option that may be repeated, which its parser sets */
    double *real;
    double *seconds;  /* not negative */
    size_t *count;    /* from `low` to `high`, which by default is INT32_MAX */
    unsigned *choice; /* the value of one of `choices`, which end with {0} */

    int64_t low, high;
    const option_choice *choices;
} option;

/* Errors call the option `name`. */
bool option_set(const option *o, const char *name, const char *text, GError **error);

/* Fails with ERROR_INPUT if an output would replace another, an input, an INI file that some option names, or one of
 * `inputs`, which is NULL-ended or NULL. */
bool option_check_outputs(const option *options, size_t count, char *const *inputs, GError **error);
