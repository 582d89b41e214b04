/* A text is cut at its added tokens. What lies between them is normalised, cut at the added tokens that are looked for
 * in normalised text, and then into words. */
#include "base/memory.h"
#include "model/text/added.h"
#include "model/text/tokenizer.h"
#include "model/text/words.h"

typedef struct {
    added_cutter normalized_cutter;
    GString *normalized;
    word_encoder *words;
    bool has_bos; /* the ids start with one that the text does not spell */
    bool begun;
} encoder;

static void take_token(void *context, int32_t id)
{
    encoder *e = context;
    /* A chat template may spell BOS out, and two of them harm a model's answers. */
    bool repeats_bos = e->has_bos && !e->begun && id == e->words->t->bos;
    if (!repeats_bos)
        g_array_append_val(e->words->ids, id);
    e->begun = true;
}

static void take_normalized(void *context, const char *text, size_t length)
{
    encoder *e = context;
    words_encode(e->words, text, length, !e->begun);
    e->begun = true;
}

static void take_raw(void *context, const char *text, size_t length)
{
    encoder *e = context;
    normalize(e->words->t->normalizer, text, length, e->normalized);
    added_cut(&e->normalized_cutter, e->normalized->str, e->normalized->len);
}

bool tokenizer_can_encode(size_t length, GError **error)
{
    enum { MAX_BYTES = 256 << 20, SCRATCH_PER_BYTE = 64 }; /* at worst the text is one word */
    if (length > MAX_BYTES)
        return fail(error, ERROR_INPUT, "the text is longer than %d MiB", MAX_BYTES >> 20);
    return memory_suffices((double)length * SCRATCH_PER_BYTE, "tokenising the text", error);
}

GArray *tokenizer_encode(const tokenizer *t, const char *text, size_t length, unsigned options)
{
    GArray *ids = g_array_new(false, false, sizeof(int32_t));
    g_auto(word_encoder) words = word_encoder_for(t, ids);
    g_autoptr(GString) normalized = g_string_new(NULL);
    encoder e = {
        .normalized = normalized, .words = &words, .has_bos = options & ENCODE_BOS && t->adds_bos && t->bos >= 0};
    added_cutter raw_cutter = {
        .t = t,
        .finder = &t->added_raw,
        .no_special = options & ENCODE_NO_SPECIAL || t->splits_special,
        .on_text = take_raw,
        .on_token = take_token,
        .context = &e,
    };
    e.normalized_cutter = raw_cutter;
    e.normalized_cutter.finder = &t->added_normalized;
    e.normalized_cutter.on_text = take_normalized;
    if (e.has_bos)
        g_array_append_val(ids, t->bos);
    added_cut(&raw_cutter, text, length);
    if (options & ENCODE_COMPLETE)
        frame_apply(&t->frame, ids, e.has_bos, options & ENCODE_BOS);
    return ids;
}
