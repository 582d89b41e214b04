/* assay report */
#include <string.h>

#include "base/file.h"
#include "cli/cli.h"
#include "report/page.h"

static char *output, *plots;

static bool write_figures(const page *p, GError **error)
{
    if (!file_make_folder(plots, error))
        return false;
    GHashTableIter figures;
    g_hash_table_iter_init(&figures, p->figures);
    for (void *name, *svg; g_hash_table_iter_next(&figures, &name, &svg);) {
        g_autofree char *path = g_build_filename(plots, name, NULL);
        if (!file_write(path, svg, strlen(svg), error))
            return false;
    }
    return true;
}

static cli_exit run(char **operands, GError **error)
{
    if (cli_json_option || cli_device_option) {
        error_set(error, ERROR_INPUT, "a report shows all of its files as HTML, and takes no --json or --device");
        return cli_error();
    }
    g_autoptr(collection) results = collection_read(operands, error);
    if (!results)
        return cli_error();
    g_autoptr(page) p = page_new(results);
    if (p->note)
        cli_note("%s", p->note);
    const char *path = output || plots ? output : "report.html";
    if ((path && !file_write(path, p->html->str, p->html->len, error)) || (plots && !write_figures(p, error)))
        return cli_error();
    if (path && !output)
        cli_note("wrote %s", path);
    return EXIT_HELD;
}

const cli_command cli_report = {
    .name = "report",
    .operands = "FILE...",
    .summary = "Make one HTML page, with figures, from results of `check` and `bench`",
    .example = "assay report check.json bench.json -o report.html",
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .options =
        (const GOptionEntry[]){
            {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output, "The page (default report.html, or none with --plots)",
             "FILE"},
            {"plots", 0, 0, G_OPTION_ARG_FILENAME, &plots, "Write each figure into a folder as SVG", "DIR"},
            {0},
        },
    .run = run,
};
