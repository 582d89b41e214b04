#include "cli/model.h"

#include "base/file.h"
#include "base/text.h"
#include "model/precheck.h"
#include "op/shape.h"

static const char DEFAULT_REPRO[] = "assay-repro";

cli_model_flags cli_model_given;

void cli_model_clear(cli_model *m)
{
    model_session_free(m->session);
    launcher_free(m->launcher);
    model_plan_free(m->plan);
    tuning_free(m->tuning);
    g_clear_pointer(&m->uses, g_array_unref);
    g_clear_pointer(&m->replacements, g_ptr_array_unref);
    g_clear_pointer(&m->by_spec, g_ptr_array_unref);
    tokenizer_free(m->tokenizer);
    model_file_close(m->file);
}

/* 0 if the option is absent, else 1 + the index of its word, or -1. */
static int read_choice(const char *option, const char *text, const char *const *words, GError **error)
{
    int index = text ? text_choose(option, text, words, error) : 0;
    return index < 0 ? -1 : index + !!text;
}

static bool read_options(model_options *options, GError **error)
{
    static const ref_type types[] = {0, REF_Q4_0, REF_Q8_0, REF_I8};
    const cli_model_flags *given = &cli_model_given;
    int type = read_choice("--quantize type", given->quantize, (const char *[]){"q4_0", "q8_0", "i8", NULL}, error);
    int cache = type < 0 ? -1 : read_choice("--cache type", given->cache, (const char *[]){"f32", "f16", NULL}, error);
    int activations =
        cache < 0 ? -1
                  : read_choice("--activations type", given->activations, (const char *[]){"f32", "q8", NULL}, error);
    int64_t batch = MODEL_BATCH;
    if (activations < 0 || (given->batch && !text_integer("--batch", given->batch, 1, 1 << 16, &batch, error)))
        return false;
    *options = (model_options){.quantize = types[type], .cache = cache, .activations = activations, .batch = batch};
    return true;
}

static bool find_kernels(cli_model *m, GError **error)
{
    m->by_spec = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    m->options.replacements = m->replacements = g_ptr_array_new();
    for (char **spec = cli_model_given.kernels; spec && *spec; spec++) {
        GPtrArray *found = kernel_find(*spec, NULL, error);
        if (!found)
            return false;
        g_ptr_array_add(m->by_spec, found);
        g_ptr_array_extend(m->replacements, found, NULL, NULL);
    }
    return true;
}

/* Whether each --kernel means some kernel that the device runs. */
static bool runs_all(const cli_model *m, const dev_info *device, GError **error)
{
    for (size_t s = 0; s < m->by_spec->len; s++) {
        const GPtrArray *found = m->by_spec->pdata[s];
        const kernel *nearest = found->pdata[0];
        for (size_t i = 1; i < found->len && !kernel_runs_on(nearest, device, NULL); i++)
            nearest = kernel_speaks(found->pdata[i], device->api) ? found->pdata[i] : nearest;
        if (!kernel_runs_on(nearest, device, error)) {
            g_prefix_error(error, "%s cannot run on %s: ", cli_model_given.kernels[s], device->id);
            return false;
        }
    }
    return true;
}

/* Without --device, the best one that runs the user's kernels. */
static bool choose_device(cli_model *m, GError **error)
{
    bool search = !cli_device_option && m->by_spec->len;
    if (!(search ? cli_choose_devices(&m->devices, true, error) : cli_choose_device(&m->devices, error)))
        return false;
    if (m->devices.cpu)
        return !(m->by_spec->len || cli_model_given.verify) ||
               fail(error, ERROR_INPUT, "%s needs a device: cpu is the oracle, which runs no kernel",
                    cli_model_given.verify ? "--verify" : "--kernel");
    m->info = m->devices.devices;
    for (const dev_info *d = m->info + 1; d < m->devices.devices + m->devices.count; d++)
        if (runs_all(m, d, NULL) && (d->kind > m->info->kind || !runs_all(m, m->info, NULL)))
            m->info = d;
    return runs_all(m, m->info, error);
}

bool cli_model_open(cli_model *m, const char *path, GError **error)
{
    m->uses = g_array_new(false, false, sizeof(model_use));
    if (!read_options(&m->options, error) || !find_kernels(m, error))
        return false;
    if (cli_model_given.repro && !cli_model_given.verify)
        return fail(error, ERROR_INPUT, "--repro saves what --verify finds, and needs it");
    m->file = model_file_open(path, error);
    m->tokenizer = m->file ? model_file_tokenizer(m->file, cli_model_given.tokenizer, error) : NULL;
    return m->tokenizer && choose_device(m, error) &&
           (!cli_model_given.dump || file_make_folder(cli_model_given.dump, error));
}

static const kernel *ask_tuning(void *stored, const op_shape *shape, const kernel *like)
{
    return tuning_best(stored, shape, like);
}

bool cli_model_plan(cli_model *m, size_t context, size_t at_once, GError **error)
{
    m->options.context = context;
    m->options.batch = MIN(m->options.batch, at_once);
    if (m->info && !cli_model_given.untuned) {
        m->options.tuned = ask_tuning;
        m->options.tuned_context = m->tuning = tuning_load(m->info);
    }
    m->plan = model_plan_new(m->file, m->info, &m->options, error);
    return m->plan;
}

/* Gives the reason at the first node that has the kernel's op. */
static bool explain_idle(const cli_model *m, const char *spec, const GPtrArray *found, GError **error)
{
    for (size_t u = 0; u < m->uses->len; u++)
        for (size_t i = 0; i < found->len; i++) {
            const model_use *use = &g_array_index(m->uses, model_use, u);
            const kernel *k = found->pdata[i];
            g_autoptr(GError) cause = NULL;
            if (k->contract.op != use->shape.op || !kernel_runs_on(k, m->info, NULL))
                continue;
            if (!kernel_fits(k, m->info, &use->shape, 0, &cause) && error_is(cause, ERROR_INPUT))
                return fail(error, ERROR_INPUT, "%s", cause->message);
            g_autofree char *shape = op_shape_text(&use->shape, ',');
            return fail(error, ERROR_UNSUPPORTED, "%s takes no node of %s: at '%s' (%s), %s", spec, m->file->name,
                        use->name, shape,
                        cause           ? cause->message
                        : use->replaced ? "an earlier --kernel has it"
                                        : "other nodes need the weights in another layout");
        }
    const op_def *op = ((const kernel *)found->pdata[0])->contract.op;
    return fail(error, ERROR_UNSUPPORTED, "%s takes no node of %s: this run has no %s%s", spec, m->file->name, op->name,
                g_str_equal(op->name, "gemv_q4_0") ? " (--quantize q4_0 gives it some)" : "");
}

static bool all_are_used(const cli_model *m, GError **error)
{
    for (size_t s = 0; s < m->by_spec->len; s++) {
        bool used = false;
        for (size_t u = 0; u < m->uses->len; u++)
            used |= g_ptr_array_find(m->by_spec->pdata[s], g_array_index(m->uses, model_use, u).kernel, NULL);
        if (!used)
            return explain_idle(m, cli_model_given.kernels[s], m->by_spec->pdata[s], error);
    }
    return true;
}

static void introduce(const cli_model *m)
{
    const model_summary *s = model_plan_summary(m->plan);
    cli_note("%s on %s (%s): %s weights, %s cache, %s activations", m->file->name, m->info ? m->info->id : "cpu",
             m->info ? m->info->name : "the oracle", ref_type_names[s->weights], ref_type_names[s->cache],
             s->activations);
    if (s->context_limit)
        cli_note("the context is limited to %zu positions, %s", s->context, s->context_limit);
    if (tokenizer_is_bytes(m->tokenizer))
        cli_note("the model has no vocabulary, so tokens stand for bytes");
}

static void tell_checked(const char *whose, model_precheck done)
{
    if (done.left)
        cli_note("%s passed at %zu shapes, and %zu went unchecked (`assay check --model` takes all)", whose,
                 done.passed, done.left);
    else if (done.passed)
        cli_note("%s passed at all %zu shapes", whose, done.passed);
}

static bool open_checked(cli_model *m, GError **error)
{
    bool checks = !cli_model_given.verify && !cli_model_given.no_check;
    model_precheck replaced = {0}, builtin = {0};
    cli_progress("checking the kernels");
    if (checks && !model_check_replacements(m->info, m->uses, &replaced, error))
        return false;
    tell_checked("--kernel", replaced);
    if (!(m->launcher = launcher_open(m->info, error)))
        return false;
    if (checks && !model_check_builtins(m->launcher, m->uses, &builtin, error))
        return false;
    tell_checked("the built-in kernels", builtin);
    return true;
}

bool cli_model_load(cli_model *m, GError **error)
{
    if (!all_are_used(m, error) || !model_plan_fits(m->plan, 0, error))
        return false;
    introduce(m);
    if (m->info && !open_checked(m, error))
        return false;
    cli_progress("loading %s", text_bytes((double)model_plan_summary(m->plan)->weight_bytes).text);
    m->session = model_session_new(m->plan, m->launcher, error);
    cli_progress(NULL);
    if (!m->session)
        return false;
    m->verifier = (model_verifier){m->launcher, cli_model_given.repro ? cli_model_given.repro : DEFAULT_REPRO};
    if (cli_model_given.dump)
        model_session_watch(m->session, model_dump, cli_model_given.dump);
    if (cli_model_given.verify)
        model_session_watch(m->session, model_verify, &m->verifier);
    return true;
}
