#include "check/merge.h"
#include "cli/shared.h"

static cli_exit run(cli *c, GError **error)
{
    conclusion_options options = {0};
    cli_add_conclusion_options(c, &options);
    result_counts counts;
    if (!cli_parse(c, error) || !check_merge(c->operands, &options, &c->out, &counts, error))
        return cli_error();
    return cli_end_check(c, counts);
}

const cli_command cli_merge = {
    .usage =
        {
            .name = "merge",
            .operands = "FILE...",
            .summary = "Join the shards of a check into one result",
            .example = "assay merge shard-*.json --baseline known.csv --junit out.xml --json all.json",
            .reads_operands = true,
            .min_operands = 1,
            .max_operands = SIZE_MAX,
        },
    .run = run,
};
