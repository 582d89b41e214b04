#include "cli/shared.h"

#include "base/text.h"

bool cli_read_seed(const cli *c, const char *text, uint64_t *seed, GError **error)
{
    bool ok = text_seed(text, seed, error);
    if (g_strcmp0(text, "random") == 0)
        cli_note(c, "seed %" G_GUINT64_FORMAT, *seed);
    return ok;
}

void cli_add_conclusion_options(cli *c, conclusion_options *options)
{
    const option table[] = {
        {"-v, --verbose", "Print a row for each kernel, with its errors and skips", .flag = &options->verbose},
        {"--junit FILE", "Write the results as JUnit XML", .output = &options->junit},
        {"--baseline FILE", "Known failures, as lines of test,status", .input = &options->baseline},
        {"--update-baseline", "Make the baseline expect this run", .flag = &options->update_baseline},
        {"--skips FILE", "Regular expressions for tests not to run", .input = &options->skips},
        {"--flakes FILE", "Regular expressions for tests that may fail", .input = &options->flakes},
        {0},
    };
    cli_add_options(c, table);
}

cli_exit cli_end_check(const cli *c, result_counts counts)
{
    if (cli_outcome(counts) == EXIT_NOTHING_RAN)
        cli_note(c, counts.pass + counts.known ? "nothing failed, but too little was judged" : "no case was judged");
    return cli_outcome(counts);
}

static bool chooses_cases_once(const check_options *o, const char *suite, const char **model, GError **error)
{
    bool has_model = model && *model;
    if (!!o->case_ids + !!o->replay + has_model + !!o->shape > 1 || (has_model && suite))
        return fail(error, ERROR_INPUT, "%s each choose the cases: give one",
                    model ? "--case, --replay, --shape and --model" : "--case and --shape");
    return !o->replay || !o->repro || fail(error, ERROR_INPUT, "--replay runs a repro, and cannot write another");
}

bool cli_parse_check(cli *c, const option *own, check_options *o, const char **suite, const char **model,
                     GError **error)
{
    const char *seed = NULL, *shard = NULL;
    const option of_cases[] = {
        {"--suite SUITE", "The cases: smoke, full (default), driver, or a file", .text = suite},
        {"--op OP", "Only this op; may be repeated", .list = &o->ops},
        {"--shape m=5,k=64", "Pin these variables; the others are drawn", .text = &o->shape},
        {"--cases N", "Run this many cases for each kernel and device", .count = &o->cases, .low = 1},
        {"--seed N|random", "Of the shapes and values (default 1)", .text = &seed},
        {"--case ID", "Run just this case; may be repeated", .list = &o->case_ids},
        {0},
    };
    const option of_files[] = {
        {"--model MODEL", "Take the shapes from a model", .input = model},
        {"--repro DIR", "Write a failing case into a folder, from which it replays", .text = &o->repro},
        {"--replay DIR", "Run the case in such a folder", .text = &o->replay},
        {0},
    };
    const option of_run[] = {
        {"--strict", "Fail a kernel at the edges that otherwise give a warning", .flag = &o->strict},
        {"--no-shrink", "Do not look for a failure's smallest case", .flag = &o->no_shrink},
        {"-j, --jobs N", "Worker processes (default: one for each core)", .count = &o->workers.jobs, .low = 1,
         .high = POOL_MAX_JOBS},
        {"--timeout SECONDS", "For one case (default 60; 0: none)", .seconds = &o->workers.timeout},
        {"--shard I/N", "Run one part of N, from 1, for `assay merge`", .text = &shard},
        {"--resume", "Go on with an interrupted run that had the same --json FILE", .flag = &o->resume},
        {0},
    };
    cli_add_options(c, of_cases);
    cli_add_options(c, own);
    if (model)
        cli_add_options(c, of_files);
    cli_add_options(c, of_run);
    cli_add_conclusion_options(c, &o->conclusion);
    o->workers.timeout = -1;
    if (!cli_parse(c, error) || !chooses_cases_once(o, *suite, model, error) ||
        (shard && !check_read_shard(shard, &o->shard, error)))
        return false;
    if (g_strcmp0(seed, "random") == 0 && check_resume_seed(o, &c->out))
        return true;
    return cli_read_seed(c, seed, &o->seed, error);
}

cli_exit cli_run_check(cli *c, const check_options *options, GError **error)
{
    result_counts counts;
    if (!check_run(options, &c->out, &counts, error))
        return cli_error();
    cli_exit status = cli_end_check(c, counts);
    g_autofree char *journal = check_journal_path(options, &c->out);
    cli_end_if_interrupted(c, journal ? "interrupted: the same command with --resume goes on" : "interrupted");
    return status;
}

static void add_precision_options(cli *c, model_setup_options *options)
{
    static const option_choice weights[] = {{"q4_0", REF_Q4_0}, {"q8_0", REF_Q8_0}, {"i8", REF_I8}, {0}};
    static const option_choice caches[] = {{"f32", MODEL_CACHE_F32}, {"f16", MODEL_CACHE_F16}, {0}};
    static const option_choice activations[] = {{"f32", MODEL_ACTIVATIONS_F32}, {"q8", MODEL_ACTIVATIONS_Q8}, {0}};
    static const option_choice overlaps[] = {{"on", MODEL_OVERLAP_ON}, {"off", MODEL_OVERLAP_OFF}, {0}};
    const option table[] = {
        {"--quantize TYPE", "Store every matrix but the embedding as q4_0, q8_0 or i8", .choice = &options->quantize,
         .choices = weights},
        {"--cache TYPE", "Either f32 or f16 (default: f16 for a quantised file on a GPU, else f32)",
         .choice = &options->cache, .choices = caches},
        {"--activations TYPE", "Either f32 or q8 (default: q8 for a quantised file on a GPU, else f32)",
         .choice = &options->activations, .choices = activations},
        {"--overlap on|off", "Whether a token's dispatches overlap (default: on a GPU, if they can)",
         .choice = &options->overlap, .choices = overlaps},
        {"-b, --batch N", "The most tokens in one pass (default 512)", .count = &options->batch, .low = 1,
         .high = 1 << 16},
        {0},
    };
    cli_add_options(c, table);
}

void cli_add_model_options(cli *c, model_setup_options *options)
{
    const option table[] = {
        {"-z, --tokenizer FILE", "The vocabulary (default: the model's own, or tokenizer.bin)",
         .input = &options->tokenizer},
        {"--untuned", "Ignore what `assay tune` has stored", .flag = &options->untuned},
        {"--kernel NAME|FILE.ini", "Check this kernel, then use it in every node that it can take; may be repeated",
         .list = &options->kernels},
        {"--no-check", "Do not check the kernels first", .flag = &options->no_check},
        {"--verify", "Judge every node as it runs, and stop at the first bad one", .flag = &options->verify},
        {"--verify-from N", "The same from position N; those before it run at full speed",
         .text = &options->verify_from},
        {"--repro DIR", "Where --verify saves a bad node (default assay-repro)", .text = &options->repro},
        {"--dump DIR", "Save every node's outputs as .npy", .text = &options->dump},
        {"--timeout SECONDS", "When to give a pass up as hung (default: 60, and more for a large model; 0: never)",
         .seconds = &options->timeout},
        {0},
    };
    options->timeout = -1;
    cli_add_limits(c);
    add_precision_options(c, options);
    cli_add_options(c, table);
}

static void add_model_test_options(cli *c, model_test_options *model)
{
    const option table[] = {
        {"-p, --prompt N,...", "The model's prompt lengths; 0 for none (default 512)", .text = &model->prompts},
        {"-n, --generate N,...", "Counts of tokens to decode; 0 for none (default 128)", .text = &model->decodes},
        {"--depth N,...", "Positions in the cache beforehand (default 0)", .text = &model->depths},
        {"--argmax", "Read back the likeliest token, as `run -t 0` does, and not the logits", .flag = &model->argmax},
        {0},
    };
    cli_add_options(c, table);
    add_precision_options(c, &model->setup);
}

bool cli_parse_timing(cli *c, const cli_timing *timing, GError **error)
{
    bench_options *bench = timing->bench;
    model_test_options *model = timing->model;
    const char *seed = NULL;
    g_autofree char *time_help =
        g_strdup_printf("The most to spend sampling a kernel at a shape (default %g)", bench->time);
    const option table[] = {
        {"--op OP", "An op; may be repeated", .list = &bench->ops},
        {"--shape SHAPE", "A shape or a sweep, as in m=1024..8192*2,k=64..256+64|4096; may be repeated",
         .list = &bench->shapes},
        {"--time SECONDS", time_help, .real = &bench->time},
        {"--timeout SECONDS", "When to give a shape up as hung (default 300, and more with a long --time)",
         .seconds = &bench->workers.timeout},
        {"--seed N|random", "Of the operands' values", .text = &seed},
        {"--csv FILE", "Write the results as CSV; - is standard output", .output = &bench->csv},
        {0},
    };
    const option of_manifests[] = {
        {"--kernel NAME|FILE.ini", "A built-in kernel or a manifest, then :SETTING=VALUE; may be repeated",
         .list = &bench->kernels},
        {0},
    };
    cli_add_options(c, table);
    if (model) {
        cli_add_options(c, of_manifests);
        cli_add_limits(c);
    }
    cli_add_options(c, timing->own);
    size_t first_of_model = c->n_options;
    if (model)
        add_model_test_options(c, model);
    cli_add_options(c, timing->own_of_model);
    size_t end_of_model = c->n_options;
    bench->workers.timeout = -1;
    if (!cli_parse(c, error))
        return false;
    const char *stray = model && model->setup.path ? NULL : cli_given_among(c, first_of_model, end_of_model);
    if (stray)
        return fail(error, ERROR_INPUT, "%s needs --model", stray);
    bench->device = c->device;
    bench->limits = c->limits;
    return cli_read_seed(c, seed, &bench->seed, error);
}

cli_exit cli_end_timing(const cli *c, result_counts counts)
{
    cli_end_if_interrupted(c, "interrupted; the results so far are kept");
    if (counts.fail)
        cli_note(c, "%zu failed the check, and got no time", counts.fail);
    else if (!counts.pass)
        cli_note(c, "nothing was timed");
    return cli_outcome(counts);
}
