/* assay perplexity: how well a model predicts a text, cut and scored as llama-perplexity does. */
#include <math.h>

#include "base/text.h"
#include "cli/model.h"
#include "model/score.h"

static char *file_option, *context_option, *chunks_option;
static gboolean no_oracle;

static const GOptionEntry options[] = {
    {"file", 'f', 0, G_OPTION_ARG_FILENAME, &file_option, "The text; - is standard input", "FILE"},
    {"context", 'c', 0, G_OPTION_ARG_FILENAME, &context_option, "Tokens in a chunk (default 512)", "N"},
    {"chunks", 0, 0, G_OPTION_ARG_FILENAME, &chunks_option, "Score only the first N chunks", "N"},
    {"no-oracle", 0, 0, G_OPTION_ARG_NONE, &no_oracle, "Skip the slow oracle, and so the KL divergence", NULL},
    CLI_MODEL_OPTIONS,
    {0},
};

enum { LEAST_CONTEXT = 4 };

typedef struct {
    cli_model model;
    int64_t context, chunks;
    GArray *tokens;
    model_plan *oracle_plan;
    model_session *oracle;
    model_score score;
} scoring;

static void scoring_clear(scoring *s)
{
    model_session_free(s->oracle);
    model_plan_free(s->oracle_plan);
    g_clear_pointer(&s->tokens, g_array_unref);
    cli_model_clear(&s->model);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(scoring, scoring_clear)

static bool read_options(scoring *s, GError **error)
{
    if (!file_option)
        return fail(error, ERROR_INPUT, "give the text with -f FILE");
    return (!context_option || text_integer("-c", context_option, LEAST_CONTEXT, INT32_MAX, &s->context, error)) &&
           (!chunks_option || text_integer("--chunks", chunks_option, 1, INT32_MAX, &s->chunks, error));
}

/* Without the newline that ends the file. */
static bool read_text(scoring *s, GError **error)
{
    size_t length = 0;
    g_autofree char *text = cli_read_input(file_option, &length, error);
    if (!text || !tokenizer_can_encode(length, error))
        return false;
    s->tokens = tokenizer_encode(s->model.tokenizer, text, length - (length && text[length - 1] == '\n'), true);
    return true;
}

static bool load(scoring *s, GError **error)
{
    cli_model *m = &s->model;
    if (!cli_model_plan(m, s->context, s->context / 2, error))
        return false;
    size_t context = model_plan_summary(m->plan)->context, half = context / 2;
    if (context < LEAST_CONTEXT)
        return fail(error, ERROR_INPUT, "a context of %zu tokens is too short to score", context);
    if (s->tokens->len < context)
        return fail(error, ERROR_INPUT, "%s has %u tokens, and a chunk takes %zu: give a longer text or a smaller -c",
                    file_option, s->tokens->len, context);
    s->context = (int64_t)context;
    s->chunks = MIN(s->chunks, s->tokens->len / s->context);
    if (!model_plan_uses(m->plan, &(model_request){NULL, half, 0, MODEL_NOTHING}, m->uses, error) ||
        !model_plan_uses(m->plan, &(model_request){NULL, context - 1 - half, half, MODEL_ALL_LOGITS}, m->uses, error) ||
        !cli_model_load(m, error))
        return false;
    if (no_oracle || !m->info)
        return true;
    const model_options exact = {.quantize = m->options.quantize, .context = context, .batch = m->options.batch};
    s->oracle_plan = model_plan_new(m->file, NULL, &exact, error);
    s->oracle = s->oracle_plan ? model_session_new(s->oracle_plan, NULL, error) : NULL;
    return s->oracle;
}

static bool score_chunks(scoring *s, GError **error)
{
    const cli_model *m = &s->model;
    g_autoptr(GArray) start = tokenizer_encode(m->tokenizer, "", 0, true);
    for (int64_t chunk = 0; chunk < s->chunks; chunk++) {
        int32_t *tokens = &g_array_index(s->tokens, int32_t, chunk * s->context);
        tokens[0] = start->len ? g_array_index(start, int32_t, 0) : tokens[0];
        if (!model_score_chunk(m->session, s->oracle, m->file->config.vocab, tokens, s->context, &s->score, error))
            return false;
        if (isnan(s->score.nll))
            return fail(error, ERROR_WRONG,
                        "chunk %d gives logits that are not finite: --verify finds where they arise", (int)chunk + 1);
        cli_progress("chunk %d of %d: %.4f", (int)chunk + 1, (int)s->chunks, model_score_perplexity(&s->score));
    }
    cli_progress(NULL);
    return true;
}

static void report(const scoring *s, json_t *figures)
{
    const model_score *score = &s->score;
    double n = (double)score->count, perplexity = model_score_perplexity(score),
           spread = model_score_uncertainty(score);
    fprintf(cli_out(), "perplexity       %.4f +- %.4f (%zu tokens scored, in %d chunks of %d)\n", perplexity, spread,
            score->count, (int)s->chunks, (int)s->context);
    json_object_update_new(figures, json_pack("{so so sI sI}", "perplexity", document_number(perplexity),
                                              "perplexity_error", document_number(spread), "scored_tokens",
                                              (json_int_t)score->count, "chunks", (json_int_t)s->chunks));
    if (!s->oracle)
        return;
    double truth = exp(score->oracle_nll / n), agreement = (double)score->agreed / n;
    fprintf(cli_out(), "the oracle's     %.4f\nKL divergence    %.3g (at most %.3g)\ntop-1 agreement  %.2f%%\n", truth,
            score->kl / n, score->kl_max, 100 * agreement);
    json_object_update_new(figures,
                           json_pack("{so so so so}", "oracle_perplexity", document_number(truth), "kl_divergence",
                                     document_number(score->kl / n), "kl_divergence_max",
                                     document_number(score->kl_max), "top1_agreement", document_number(agreement)));
}

static cli_exit run(char **operands, GError **error)
{
    g_auto(scoring) s = {.context = 512, .chunks = INT32_MAX};
    g_autoptr(json_t) figures = json_object();
    if (read_options(&s, error) && cli_model_open(&s.model, operands[0], error) && read_text(&s, error) &&
        load(&s, error) && score_chunks(&s, error))
        report(&s, figures);
    return cli_model_conclude(&s.model, "perplexity", 0, figures, error);
}

const cli_command cli_perplexity = {
    .name = "perplexity",
    .operands = "MODEL",
    .summary = "Score a model on a text, and a device against the oracle",
    .example = "assay perplexity model.gguf -f wiki.test.raw --no-oracle\n"
               "assay perplexity stories260K.gguf -f story.txt -c 128 --cache f16",
    .min_operands = 1,
    .max_operands = 1,
    .options = options,
    .run = run,
};
