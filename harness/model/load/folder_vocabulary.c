/* The tokenizer of a Hugging Face folder: tokenizer.json, and what the files beside it add. Where they disagree on a
 * step, tokenizer.json is followed, with a note. */
#include "model/load/loader.h"
#include "model/load/tokenizer_json.h"

#define CONFIG "tokenizer_config.json"

/* An empty object if there is no such file. */
static json_t *read_optional(const char *folder, const char *name, GError **error)
{
    return folder_has(folder, name) ? folder_read_json(folder, name, error) : json_object();
}

/* A token is named by its text, or by an object with its settings. NULL if `value` is neither. */
static const char *text_of(const json_t *value)
{
    return json_is_string(value) ? json_string_value(value) : json_file_text(value, "content", NULL);
}

static void list_special(json_t *list, json_t *value)
{
    if (!text_of(value))
        return;
    json_t *entry = json_is_object(value) ? json_copy(value) : json_pack("{sO}", "content", value);
    json_object_set_new(entry, "special", json_true());
    json_array_append_new(list, entry);
}

/* The tokens with a role, in the order in which transformers adds them. One that is listed twice counts once. */
static void list_named(json_t *list, json_t *config)
{
    static const char *const roles[] = {"bos_token", "eos_token", "unk_token", "sep_token",
                                        "pad_token", "cls_token", "mask_token"};
    static const char *const groups[] = {"model_specific_special_tokens", "extra_special_tokens",
                                         "additional_special_tokens"};
    for (size_t i = 0; i < G_N_ELEMENTS(roles); i++)
        list_special(list, json_object_get(config, roles[i]));
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(config, key, value) {
        if (g_str_has_suffix(key, "_token"))
            list_special(list, value);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(groups); i++) {
        json_t *group = json_object_get(config, groups[i]);
        for (size_t at = 0; at < json_array_size(group); at++)
            list_special(list, json_array_get(group, at));
        json_object_foreach(group, key, value) {
            list_special(list, value);
        }
    }
}

static int compare_ids(gconstpointer left, gconstpointer right)
{
    json_int_t a = json_integer_value(json_object_get(*(json_t *const *)left, "id"));
    json_int_t b = json_integer_value(json_object_get(*(json_t *const *)right, "id"));
    return (a > b) - (a < b);
}

static void sort_by_id(json_t *list)
{
    g_autoptr(GPtrArray) entries = g_ptr_array_new();
    for (size_t i = 0; i < json_array_size(list); i++)
        g_ptr_array_add(entries, json_incref(json_array_get(list, i)));
    g_ptr_array_sort(entries, compare_ids);
    for (guint i = 0; i < entries->len; i++)
        json_array_set_new(list, i, entries->pdata[i]);
}

static bool list_decoder(json_t *list, json_t *config, GError **error)
{
    json_t *decoder = json_field(config, "added_tokens_decoder"), *entry = NULL;
    if (!json_is_object(decoder))
        return json_field_refuse(config, CONFIG, "added_tokens_decoder", error);
    const char *key = NULL;
    json_object_foreach(decoder, key, entry) {
        guint64 id = 0;
        if (!json_is_object(entry) || !g_ascii_string_to_unsigned(key, 10, 0, VOCAB_MAX_TOKENS - 1, &id, NULL))
            return json_field_refuse(decoder, CONFIG "'s added_tokens_decoder", key, error);
        json_object_set_new(entry, "id", json_integer((json_int_t)id));
        json_array_append(list, entry);
    }
    sort_by_id(list);
    return true;
}

/* Before added_tokens_decoder, two more files held the added tokens and the roles. */
static bool list_older_files(json_t *list, const char *folder, json_t *config, GError **error)
{
    json_auto_t *roles = read_optional(folder, "special_tokens_map.json", error);
    json_auto_t *ids = roles ? read_optional(folder, "added_tokens.json", error) : NULL;
    if (!ids)
        return false;
    json_object_update(config, roles);
    json_auto_t *named = json_array();
    json_auto_t *specials = json_object();
    list_named(named, config);
    for (size_t i = 0; i < json_array_size(named); i++)
        json_object_set_new(specials, text_of(json_array_get(named, i)), json_true());
    const char *text = NULL;
    json_t *id = NULL;
    json_object_foreach(ids, text, id) {
        bool special = json_object_get(specials, text) != NULL;
        json_array_append_new(list, json_pack("{ss sO sb}", "content", text, "id", id, "special", special));
    }
    sort_by_id(list);
    return true;
}

static tokenizer *read_with_config(const char *folder, json_t *config, GError **error)
{
    json_auto_t *overriding = json_array();
    json_auto_t *if_new = json_array();
    bool listed = json_field(config, "added_tokens_decoder") ? list_decoder(overriding, config, error)
                                                             : list_older_files(if_new, folder, config, error);
    if (!listed)
        return NULL;
    list_named(if_new, config);
    g_autofree char *file = g_build_filename(folder, "tokenizer.json", NULL);
    tokenizer *t = tokenizer_json_read_with(file, (more_tokens){.overriding = overriding, .if_new = if_new}, error);
    if (!t)
        g_prefix_error(error, "tokenizer.json: ");
    return t;
}

static int32_t named_id(const tokenizer *t, const json_t *config, const char *role)
{
    const char *text = text_of(json_object_get(config, role));
    return text ? vocab_find_added(t, text) : -1;
}

static void note_disagreement(tokenizer *t, const json_t *config, const char *key, bool held, const char *outcome)
{
    if (json_field_flag(config, key, held) != held)
        vocab_note(t, CONFIG " has %s %s, but tokenizer.json was followed: %s", key, held ? "false" : "true", outcome);
}

static void note_disagreements(tokenizer *t, const json_t *config)
{
    bool closes = t->frame.closing >= 0, prefixes = t->prefix != PREFIX_NONE || t->normalizer.prepends_mark;
    note_disagreement(t, config, "add_bos_token", t->adds_bos, t->adds_bos ? "BOS is added" : "no BOS is added");
    note_disagreement(t, config, "add_eos_token", closes, closes ? "EOS is added" : "no EOS is added");
    note_disagreement(t, config, "add_prefix_space", prefixes, prefixes ? "a space is added" : "no space is added");
    note_disagreement(t, config, "do_lower_case", false, "case is kept");
    note_disagreement(t, config, "fix_mistral_regex", false, "its own pattern is used");
    bool legacy = t->prefix != PREFIX_FIRST;
    if (prefixes && t->spelling == SPELL_SPACE_MARK)
        note_disagreement(t, config, "legacy", legacy,
                          legacy ? "a space follows each added token" : "no space follows an added token");
    int32_t bos = named_id(t, config, "bos_token");
    if (t->adds_bos && bos >= 0 && bos != t->bos)
        vocab_note(t, CONFIG "'s bos_token is %d, but tokenizer.json was followed: BOS is %d", bos, t->bos);
}

static void take_special_ids(tokenizer *t, const json_t *settings)
{
    const json_t *bos = json_object_get(settings, "bos_token_id"), *eos = json_object_get(settings, "eos_token_id");
    if (t->bos < 0 && json_is_integer(bos) && vocab_at(t, json_integer_value(bos)))
        t->bos = (int32_t)json_integer_value(bos);
    for (size_t i = 0; i < MAX(json_array_size(eos), 1); i++) {
        const json_t *id = json_is_array(eos) ? json_array_get(eos, i) : eos;
        vocab_end_at(t, json_is_integer(id) ? json_integer_value(id) : -1);
    }
}

/* tokenizer.json does not say which tokens start and end a text. */
static bool read_special_ids(const char *folder, const char *name, tokenizer *t, GError **error)
{
    json_auto_t *root = read_optional(folder, name, error);
    take_special_ids(t, root);
    take_special_ids(t, json_object_get(root, "text_config"));
    return root != NULL;
}

tokenizer *folder_open_tokenizer(const char *path, GError **error)
{
    if (!folder_has(path, "tokenizer.json")) {
        if (folder_has(path, "tokenizer.model") || folder_has(path, "vocab.json") || folder_has(path, "tekken.json"))
            error_set(error, ERROR_INPUT,
                      "tokenizer.json is missing, and the folder's other vocabulary is not supported");
        return NULL;
    }
    json_auto_t *config = read_optional(path, CONFIG, error);
    g_autoptr(tokenizer) t = config ? read_with_config(path, config, error) : NULL;
    if (!t || !read_special_ids(path, "config.json", t, error) ||
        !read_special_ids(path, "generation_config.json", t, error))
        return NULL;
    if (t->bos < 0)
        t->bos = named_id(t, config, "bos_token");
    vocab_end_at(t, t->bos);
    vocab_end_at(t, named_id(t, config, "eos_token"));
    t->splits_special = json_field_flag(config, "split_special_tokens", false);
    note_disagreements(t, config);
    return g_steal_pointer(&t);
}
