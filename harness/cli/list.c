#include "cli/cli.h"
#include "report/op_listing.h"
#include "result/document.h"

static cli_exit run(cli *c, GError **error)
{
    if (!cli_parse(c, error))
        return cli_error();
    const op_def *only = c->operands[0] ? op_find(c->operands[0], error) : NULL;
    if (c->operands[0] && !only)
        return cli_error();
    g_autoptr(GString) text = g_string_new(NULL);
    json_t *ops = json_array();
    for (const op_def *const *op = op_all(); *op; op++)
        if (!only || *op == only) {
            (only ? op_listing_full : op_listing_brief)(text, *op);
            json_array_append_new(ops, op_listing_json(*op));
        }
    cli_print(c, "%s", text->str);
    g_autoptr(result_document) d = document_new("list", c->out.command_line, 0);
    json_t *fields = json_pack("{so}", "ops", ops);
    return document_write_rows(d, fields, NULL, (result_counts){0}, c->out.json, error) ? EXIT_HELD : cli_error();
}

const cli_command cli_list = {
    .usage =
        {
            .name = "list",
            .operands = "[OP]",
            .summary = "Show the ops and their kernels, or one op's variables and operands",
            .example = "assay list attention",
            .max_operands = 1,
        },
    .run = run,
};
