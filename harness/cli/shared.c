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

static void add_precision_options(cli *c, model_setup_options *options)
{
    static const option_choice weights[] = {{"q4_0", REF_Q4_0}, {"q8_0", REF_Q8_0}, {"i8", REF_I8}, {0}};
    static const option_choice caches[] = {{"f32", MODEL_CACHE_F32}, {"f16", MODEL_CACHE_F16}, {0}};
    static const option_choice activations[] = {{"f32", MODEL_ACTIVATIONS_F32}, {"q8", MODEL_ACTIVATIONS_Q8}, {0}};
    const option table[] = {
        {"--quantize TYPE", "Store every matrix but the embedding as q4_0, q8_0 or i8", .choice = &options->quantize,
         .choices = weights},
        {"--cache TYPE", "Either f32 or f16 (default: f16 for a quantised file on a GPU, else f32)",
         .choice = &options->cache, .choices = caches},
        {"--activations TYPE", "Either f32 or q8 (default: q8 for a quantised file on a GPU, else f32)",
         .choice = &options->activations, .choices = activations},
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
        {"--repro DIR", "Where --verify saves a bad node (default assay-repro)", .text = &options->repro},
        {"--dump DIR", "Save every node's outputs as .npy", .text = &options->dump},
        {0},
    };
    add_precision_options(c, options);
    cli_add_options(c, table);
}

bool cli_parse_timing(cli *c, const cli_timing *timing, GError **error)
{
    bench_options *bench = timing->bench;
    model_test_options *model = timing->model;
    const char *seed = NULL;
    const option table[] = {
        {"--op OP", "An op; may be repeated", .list = &bench->ops},
        {"--kernel NAME|FILE.ini", "A built-in kernel or a manifest, then :SETTING=VALUE; may be repeated",
         .list = &bench->kernels},
        {"--shape SHAPE", "A shape or a sweep, as in m=1024..8192*2,k=64..256+64|4096; may be repeated",
         .list = &bench->shapes},
        {"--timeout SECONDS", "When to give a shape up as hung (default 300, and more with a long --time)",
         .seconds = &bench->workers.timeout},
        {"--seed N|random", "Of the operands' values", .text = &seed},
        {"--csv FILE", "Write the results as CSV; - is standard output", .output = &bench->csv},
        {0},
    };
    const option of_model[] = {
        {"-p, --prompt N,...", "The model's prompt lengths; 0 for none (default 512)", .text = &model->prompts},
        {"-n, --generate N,...", "Counts of tokens to decode; 0 for none (default 128)", .text = &model->decodes},
        {"--depth N,...", "Positions in the cache beforehand (default 0)", .text = &model->depths},
        {"--argmax", "Read back the likeliest token, as `run -t 0` does, and not the logits", .flag = &model->argmax},
        {0},
    };
    cli_add_options(c, table);
    cli_add_options(c, timing->own);
    size_t first_of_model = c->n_options;
    cli_add_options(c, of_model);
    add_precision_options(c, &model->setup);
    cli_add_options(c, timing->own_of_model);
    size_t end_of_model = c->n_options;
    bench->workers.timeout = -1;
    if (!cli_parse(c, error))
        return false;
    const char *stray = model->setup.path ? NULL : cli_given_among(c, first_of_model, end_of_model);
    if (stray)
        return fail(error, ERROR_INPUT, "%s needs --model", stray);
    bench->device = c->device;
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
