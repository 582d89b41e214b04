#include "check/check.h"
#include "cli/shared.h"
#include "model/shapes.h"

/* The options that check_options does not take as they are. */
typedef struct {
    const char *suite, *model, *seed, *shard;
    bool sanitize, no_sanitize;
} given_texts;

static bool parse(cli *c, check_options *o, given_texts *given, GError **error)
{
    const option table[] = {
        {"--suite SUITE", "The cases: smoke, full (default), driver, or a file", .text = &given->suite},
        {"--op OP", "Only this op; may be repeated", .list = &o->ops},
        {"--kernel NAME|FILE.ini", "A built-in kernel or a manifest; may be repeated", .list = &o->kernels},
        {"--shape m=5,k=64", "Pin these variables; the others are drawn", .text = &o->shape},
        {"--cases N", "Run this many cases for each kernel and device", .count = &o->cases, .low = 1},
        {"--seed N|random", "Of the shapes and values (default 1)", .text = &given->seed},
        {"--case ID", "Run just this case; may be repeated", .list = &o->case_ids},
        {"--model MODEL", "Take the shapes from a model", .input = &given->model},
        {"--repro DIR", "Write a failing case, with its kernel, into a folder", .text = &o->repro},
        {"--replay DIR", "Run the case in such a folder", .text = &o->replay},
        {"--no-shrink", "Do not look for a failure's smallest case", .flag = &o->no_shrink},
        {"--sanitize", "Look for races and memory faults in built-in kernels too", .flag = &given->sanitize},
        {"--no-sanitize", "Do not look for them in any kernel", .flag = &given->no_sanitize},
        {"-j, --jobs N", "Worker processes (default: one for each core)", .count = &o->workers.jobs, .low = 1,
         .high = POOL_MAX_JOBS},
        {"--timeout SECONDS", "For one case (default 60; 0: none)", .seconds = &o->workers.timeout},
        {"--shard I/N", "Run one part of N, from 1, for `assay merge`", .text = &given->shard},
        {"--resume", "Go on with an interrupted run that had the same --json FILE", .flag = &o->resume},
        {0},
    };
    cli_add_options(c, table);
    cli_add_conclusion_options(c, &o->conclusion);
    if (!cli_parse(c, error))
        return false;
    if (!!o->case_ids + !!o->replay + !!given->model + !!o->shape > 1 || (given->model && given->suite))
        return fail(error, ERROR_INPUT, "--case, --replay, --shape and --model each choose the cases: give one");
    if (o->replay && o->repro)
        return fail(error, ERROR_INPUT, "--replay runs a repro, and cannot write another");
    if (given->sanitize && given->no_sanitize)
        return fail(error, ERROR_INPUT, "--sanitize and --no-sanitize contradict each other: give one");
    if (!given->no_sanitize)
        o->sanitize = given->sanitize ? SANITIZE_ALL : SANITIZE_USERS;
    if (given->shard && !check_read_shard(given->shard, &o->shard, error))
        return false;

    if (g_strcmp0(given->seed, "random") == 0 && check_resume_seed(o, &c->out))
        return true;
    return cli_read_seed(c, given->seed, &o->seed, error);
}

static cli_exit run(cli *c, GError **error)
{
    check_options options = {.workers.timeout = -1};
    given_texts given = {0};
    if (!parse(c, &options, &given, error))
        return cli_error();
    g_autofree device_set *devices = devices_choose(c->device, error);
    if (!devices)
        return cli_error();
    g_autoptr(check_suite) suite =
        given.model ? model_suite(given.model, devices, error) : check_suite_load(given.suite, error);
    if (!suite)
        return cli_error();
    options.devices = devices;
    options.suite = suite;
    result_counts counts;
    if (!check_run(&options, &c->out, &counts, error))
        return cli_error();
    cli_exit status = cli_end_check(c, counts);
    g_autofree char *journal = check_journal_path(&options, &c->out);
    cli_end_if_interrupted(c, journal ? "interrupted: the same command with --resume goes on" : "interrupted");
    return status;
}

const cli_command cli_check = {
    .usage =
        {
            .name = "check",
            .summary = "Judge kernels against the oracle",
            .example = "assay check --suite smoke --device vulkan,opencl --junit out.xml\n"
                       "assay check --kernel mine.ini --shape k=4096 --repro failure",
        },
    .run = run,
};
