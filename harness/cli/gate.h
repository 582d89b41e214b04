/* How `check` and `merge` end: the baseline, the report, the files and the exit status. */
#pragma once

#include "check/baseline.h"
#include "cli/cli.h"

extern struct cli_gate_options {
    char *junit, *baseline, *skips, *flakes;
    gboolean update_baseline;
} cli_gate;

#define CLI_GATE_OPTIONS                                                                                               \
    {"junit", 0, 0, G_OPTION_ARG_FILENAME, &cli_gate.junit, "Write the results as JUnit XML", "FILE"},                 \
        {"baseline", 0, 0, G_OPTION_ARG_FILENAME, &cli_gate.baseline, "Known failures, as lines of test,status",       \
         "FILE"},                                                                                                      \
        {"update-baseline", 0, 0, G_OPTION_ARG_NONE, &cli_gate.update_baseline, "Make the baseline expect this run"},  \
        {"skips", 0, 0, G_OPTION_ARG_FILENAME, &cli_gate.skips, "Regular expressions for tests not to run", "FILE"},   \
    {                                                                                                                  \
        "flakes", 0, 0, G_OPTION_ARG_FILENAME, &cli_gate.flakes, "Regular expressions for tests that may fail", "FILE" \
    }

/* Reads the baseline and the lists, and makes sure that the output files can be written. */
check_baseline *cli_gate_open(GError **error);

cli_exit cli_gate_close(check_baseline *baseline, const json_t *document, document_results results, GError **error);
