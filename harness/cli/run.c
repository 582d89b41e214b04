/* assay run: generates text, with the flags and the output of karpathy/llama2.c. */
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "cli/model.h"
#include "model/precheck.h"
#include "model/text/sampler.h"
#include "op/npy.h"

static char *temperature_option, *top_p_option, *seed_option, *steps_option, *prompt_option;

static const GOptionEntry options[] = {
    {"temperature", 't', 0, G_OPTION_ARG_FILENAME, &temperature_option, "Of sampling (default 1; 0: greedy)", "TEMP"},
    {"top-p", 'p', 0, G_OPTION_ARG_FILENAME, &top_p_option, "Of nucleus sampling (default 0.9)", "TOP_P"},
    {"seed", 's', 0, G_OPTION_ARG_FILENAME, &seed_option,
     "Of sampling (default, 0 or random: a new one, which is printed)", "SEED"},
    {"steps", 'n', 0, G_OPTION_ARG_FILENAME, &steps_option,
     "Positions to run, the prompt's too (default 256; 0: the whole context)", "STEPS"},
    {"prompt", 'i', 0, G_OPTION_ARG_FILENAME, &prompt_option, "The text to continue", "PROMPT"},
    CLI_MODEL_OPTIONS,
    {0},
};

typedef struct {
    size_t tokens;
    double seconds;
} lap;

typedef struct {
    cli_model model;
    double temperature, top_p;
    uint64_t seed;
    size_t steps;
    model_output output;
    GArray *tokens;  /* of int32_t: the prompt, then what was picked */
    size_t n_prompt; /* of those that run */
    sampler *sampler;
    float *logits; /* one token's; under --dump, first every position's */
    tokenizer_stream stream;
    GString *text;
    lap prefill, decode;
} generation;

static void generation_clear(generation *g)
{
    cli_model_clear(&g->model);
    g_clear_pointer(&g->tokens, g_array_unref);
    sampler_free(g->sampler);
    g_free(g->logits);
    g_string_free(g->text, true);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(generation, generation_clear)

/* A value out of range means what it does to llama2.c. */
static bool read_options(generation *g, GError **error)
{
    int64_t steps = 256, seed = 0;
    g->temperature = 1;
    g->top_p = 0.9;
    if ((temperature_option && !text_real("-t", temperature_option, &g->temperature, error)) ||
        (top_p_option && !text_real("-p", top_p_option, &g->top_p, error)) ||
        (steps_option && !text_integer("-n", steps_option, INT32_MIN, INT32_MAX, &steps, error)) ||
        (seed_option && !g_str_equal(seed_option, "random") &&
         !text_integer("-s", seed_option, INT32_MIN, INT64_MAX, &seed, error)))
        return false;
    g->temperature = MAX(g->temperature, 0);
    g->top_p = g->top_p < 0 || g->top_p > 1 ? 0.9 : g->top_p;
    g->steps = (size_t)MAX(steps, 0);
    g->seed = (uint64_t)MAX(seed, 0);
    g->output = cli_model_given.dump ? MODEL_ALL_LOGITS : g->temperature > 0 ? MODEL_LOGITS : MODEL_ARGMAX;
    return true;
}

static bool encode_prompt(generation *g, GError **error)
{
    const char *prompt = prompt_option ? prompt_option : "";
    int32_t bos = tokenizer_bos(g->model.tokenizer);
    g->tokens = tokenizer_encode(g->model.tokenizer, prompt, strlen(prompt), true);
    if (!g->tokens->len && bos >= 0)
        g_array_append_val(g->tokens, bos);
    return g->tokens->len || fail(error, ERROR_INPUT, "this model has no token to start a text: give a prompt with -i");
}

static model_request request_at(const generation *g, size_t pos)
{
    return (model_request){&g_array_index(g->tokens, int32_t, pos), pos ? 1 : g->n_prompt, pos, g->output};
}

static bool load(generation *g, GError **error)
{
    cli_model *m = &g->model;
    if (!cli_model_plan(m, g->steps, g->tokens->len, error))
        return false;
    g->steps = model_plan_summary(m->plan)->context;
    g->n_prompt = MIN(g->tokens->len, g->steps);
    model_request prompt = request_at(g, 0), next = {NULL, 1, g->n_prompt, g->output};
    bool decodes = g->n_prompt < g->steps;
    size_t rows = cli_model_given.dump ? g->steps + 1 : 1;
    g->logits = memory_new(rows, m->file->config.vocab * sizeof(float), "the logits", error);
    return g->logits && model_plan_uses(m->plan, &prompt, m->uses, error) &&
           (!decodes || model_sample_decode(m->plan, g->n_prompt, g->output, m->uses, error)) &&
           cli_model_load(m, error) && model_session_prepare(m->session, &prompt, error) &&
           (!decodes || model_session_prepare(m->session, &next, error));
}

static void print_from(const generation *g, size_t start)
{
    fwrite(g->text->str + start, 1, g->text->len - start, cli_out());
    fflush(cli_out());
}

static void print_token(generation *g, size_t index)
{
    const int32_t *token = &g_array_index(g->tokens, int32_t, index);
    size_t start = g->text->len;
    tokenizer_decode(g->model.tokenizer, &g->stream, index ? token[-1] : -1, *token, g->text);
    print_from(g, start);
}

/* Runs the prompt, or one later token, and picks the next. */
static bool step(generation *g, size_t pos, int32_t *next, GError **error)
{
    model_request request = request_at(g, pos);
    size_t vocab = g->model.file->config.vocab;
    bool keeps = g->output == MODEL_ALL_LOGITS;
    float *kept = g->logits + (keeps ? (1 + pos) * vocab : 0);
    gint64 start = g_get_monotonic_time();
    if (!model_session_eval(g->model.session, &request, g->output == MODEL_ARGMAX ? (void *)next : kept, error))
        return false;
    if (keeps)
        memcpy(g->logits, kept + (request.n_tokens - 1) * vocab, vocab * sizeof(float));
    if (g->output != MODEL_ARGMAX)
        *next = sampler_pick(g->sampler, g->logits);
    lap *l = pos ? &g->decode : &g->prefill;
    l->tokens += request.n_tokens;
    l->seconds += 1e-6 * (double)(g_get_monotonic_time() - start);
    return (*next >= 0 && (size_t)*next < vocab) ||
           fail(error, ERROR_WRONG, "the device chose token %d, of %zu: --verify finds the node at fault", *next,
                vocab);
}

static bool generate(generation *g, GError **error)
{
    if (g->temperature > 0 && !g->seed)
        cli_note("seed %" G_GUINT64_FORMAT, g->seed = (uint64_t)g_random_int_range(1, INT32_MAX));
    g->sampler = sampler_new(g->model.file->config.vocab, (float)g->temperature, (float)g->top_p, g->seed);
    bool cut = g->tokens->len > g->steps, ok = true;
    if (cut) {
        cli_note("the prompt has %u tokens, and only %zu steps run", g->tokens->len, g->steps);
        g_array_set_size(g->tokens, g->steps + 1);
    }
    bool starts = g_array_index(g->tokens, int32_t, 0) == tokenizer_bos(g->model.tokenizer);
    for (size_t i = starts; i < g->tokens->len; i++)
        print_token(g, i);
    for (size_t pos = 0; pos < g->steps; pos = g->tokens->len - 1) {
        int32_t next = 0;
        ok = step(g, pos, &next, error);
        if (!ok || cut || tokenizer_ends_text(g->model.tokenizer, next))
            break;
        g_array_append_val(g->tokens, next);
        print_token(g, g->tokens->len - 1);
    }
    size_t end = g->text->len;
    tokenizer_flush(&g->stream, g->text);
    print_from(g, end);
    fputc('\n', cli_out());
    return ok;
}

static bool dump_logits(const generation *g, GError **error)
{
    size_t count = g->prefill.tokens + g->decode.tokens, vocab = g->model.file->config.vocab;
    g_autofree char *logits = g_build_filename(cli_model_given.dump, "logits.npy", NULL);
    g_autofree char *tokens = g_build_filename(cli_model_given.dump, "tokens.npy", NULL);
    return npy_write(logits, &(op_extent){REF_F32, count, vocab, vocab * sizeof(float)}, g->logits + vocab, error) &&
           npy_write(tokens, &(op_extent){REF_I32, 1, count, count * sizeof(int32_t)}, g->tokens->data, error);
}

static json_t *rate_json(lap l)
{
    return l.tokens ? document_number((double)l.tokens / l.seconds) : NULL;
}

static json_t *figures_of(const generation *g)
{
    json_t *ids = json_array();
    for (size_t i = 0; g->tokens && i < g->tokens->len; i++)
        json_array_append_new(ids, json_integer(g_array_index(g->tokens, int32_t, i)));
    return json_pack("{so so sI so* so*}", "text", document_text(g->text->str), "tokens", ids, "prompt_tokens",
                     (json_int_t)g->n_prompt, "prefill_tokens_per_s", rate_json(g->prefill), "decode_tokens_per_s",
                     rate_json(g->decode));
}

static void tell_speed(const generation *g)
{
    const char *slowed = cli_model_given.verify || cli_model_given.dump ? ", a node at a time" : "";
    if (g->prefill.tokens > 1)
        cli_note("prefill: %zu tokens at %.2f tokens/s%s", g->prefill.tokens,
                 (double)g->prefill.tokens / g->prefill.seconds, slowed);
    if (g->decode.tokens)
        cli_note("decode: %zu tokens at %.2f tokens/s%s", g->decode.tokens,
                 (double)g->decode.tokens / g->decode.seconds, slowed);
}

static cli_exit run(char **operands, GError **error)
{
    g_auto(generation) g = {.text = g_string_new(NULL)};
    if (read_options(&g, error) && cli_model_open(&g.model, operands[0], error) && encode_prompt(&g, error) &&
        load(&g, error) && generate(&g, error) && (!cli_model_given.dump || dump_logits(&g, error)))
        tell_speed(&g);
    g_autoptr(json_t) figures = figures_of(&g);
    return cli_model_conclude(&g.model, "run", g.seed, figures, error);
}

const cli_command cli_run = {
    .name = "run",
    .operands = "MODEL",
    .summary = "Generate text with a model, on kernels that passed their check",
    .example = "assay run model.gguf -t 0 -i 'Once upon a time'\n"
               "assay run stories260K.bin -z tok512.bin --quantize q4_0 --kernel mine.ini\n"
               "assay run synth:tiny-moe -n 8 --verify",
    .min_operands = 1,
    .max_operands = 1,
    .options = options,
    .run = run,
};
