/* Truncated, corrupted and boastful files. $ASSAY_DAMAGE_ROUNDS makes the search longer. */
#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/file.h"
#include "base/rng.h"
#include "model/load/gguf_file.h"
#include "model/session.h"
#include "writers.h"

typedef struct {
    const char *file, *opened; /* NULL: the file itself */
    size_t header;             /* the bytes to corrupt; 0: all */
    bool tokenizer_only;
} target;

static const target targets[] = {
    {"legacy.bin", NULL, 28},
    {"v1.bin", NULL, 41},
    {"v2.bin", NULL, 41},
    {"tokenizer.bin", "v1.bin"},
    {"pieces.gguf", NULL, 2300},
    {"experts-00001-of-00002.gguf", NULL, 1600},
    {"experts-00002-of-00002.gguf", "experts-00001-of-00002.gguf", 900},
    {"bpe.gguf", .tokenizer_only = true},
    {"folder/config.json", "folder"},
    {"folder/model.safetensors.index.json", "folder"},
    {"folder/1.safetensors", "folder", 2400},
    {"folder/tokenizer.json", "folder"},
    {"bpe.json", .tokenizer_only = true},
};

/* Of suites/models. */
static const char *const families[] = {"llama-yarn",    "qwen3-fp8", "qwen3-moe",   "gemma2",  "gemma3",     "gpt-oss",
                                       "gpt-oss-mxfp4", "lfm2",      "deepseek-v3", "qwen3.5", "qwen3.5-moe"};
static const char *const family_files[] = {"config.json", "model.safetensors", "model.gguf"};

static void write_tokenizer_bin(void)
{
    g_autoptr(GString) out = g_string_new_len("\2\0\0\0", 4);
    for (int id = 0; id < 512; id++) {
        g_string_append_len(out, id < 400 ? "\0\0\0\0\1\0\0\0" : "\0\0\0\0\2\0\0\0", 8);
        g_string_append_len(out, (char[]){(char)id, 'a'}, id < 400 ? 1 : 2);
    }
    ck_assert(file_write(test_scratch("tokenizer.bin"), out->str, out->len, NULL));
}

static void write_targets(void)
{
    g_autoptr(model_file) dense = must_open("synth:tiny");
    g_autoptr(model_file) moe = must_open("synth:tiny-moe:f16");
    for (int version = 0; version < 3; version++)
        write_checkpoint(dense, targets[version].file, version, version == 1, version == 2 ? 32 : 0);
    write_tokenizer_bin();
    g_autoptr(draft) pieces = draft_of(dense, NAMES_GGUF);
    draft_set(pieces, PIECES_KEYS);
    draft_set(pieces, "{'llama.rope.scaling.factor': 2.0, 'general.alignment': 8}");
    write_gguf(pieces, "pieces", 1);
    g_autoptr(draft) experts = draft_of(moe, NAMES_GGUF_STACKED);
    write_gguf(experts, "experts", 2);
    g_autoptr(draft) bpe = draft_of(NULL, NAMES_GGUF);
    draft_set(bpe, BPE_KEYS);
    write_gguf(bpe, "bpe", 1);
    g_autoptr(draft) folder = draft_of(moe, NAMES_HF);
    draft_set(folder, "{'rope_scaling': {'type': 'linear', 'factor': 2}, 'eos_token_id': [2, 3], 'bos_token_id': 1}");
    write_folder(folder, "folder", 2);
    write_json("folder/tokenizer.json", PIECES_JSON);
    write_json("bpe.json", BPE_JSON);
}

/* A pass reads every tensor that the model has, in the forms that its family makes of them. */
static bool runs(const model_file *model, GError **error)
{
    g_autoptr(model_plan) plan = model_plan_new(model, NULL, &(model_options){.context = 2, .batch = 1}, error);
    g_autoptr(model_session) session = plan ? model_session_new(plan, NULL, error) : NULL;
    const model_request request = {.tokens = (int32_t[]){0}, .n_tokens = 1, .output = MODEL_ARGMAX};
    return session && model_session_eval(session, &request, NULL, error);
}

/* Uses all that opens, and checks the error of what does not. */
static bool opens(const char *path, bool tokenizer_only)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(model_file) model = tokenizer_only ? NULL : model_file_open(path, &error);
    g_autoptr(tokenizer) t = tokenizer_only ? model_file_open_tokenizer(path, &error) : NULL;
    if (model && runs(model, &error))
        t = model_file_tokenizer(model, NULL, &error);
    if (!t) {
        REQUIRE(error_is(error, ERROR_INPUT), error);
        REQUIRE(!strchr(error->message, '\n') && g_utf8_validate(error->message, -1, NULL), error);
        return false;
    }
    REQUIRE(!error, error);
    const char *ids = encoded(t, "<s>ab a<x> 1111\n\xC3\xA1\xFF", true);
    REQUIRE(g_utf8_validate(decoded(t, ids), -1, NULL), NULL);
    for (char *rest = (char *)ids; *rest;)
        REQUIRE(g_ascii_strtoull(rest, &rest, 10) < tokenizer_size(t), NULL);
    return true;
}

/* Single bits and digits keep most of a file's sense; extreme numbers try its counts and offsets. */
static void corrupt(char *bytes, size_t size, rng *r)
{
    static const uint64_t extremes[] = {0,          1,          9,         255,   INT32_MAX, 1U << 31,
                                        UINT32_MAX, 1ULL << 32, INT64_MAX, -8ULL, -1ULL};
    size_t at = rng_below(r, size), width = (size_t)1 << rng_below(r, 4);
    uint64_t kind = rng_below(r, 3);
    if (kind == 0)
        bytes[at] = (char)(bytes[at] ^ 1 << rng_below(r, 8));
    else if (kind == 1)
        bytes[at] = "0123456789-e"[rng_below(r, 12)];
    else
        memcpy(bytes + at, &extremes[rng_below(r, G_N_ELEMENTS(extremes))], MIN(width, size - at));
}

static long peak_mib(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss >> 10;
}

static void assert_memory_within(long start, long limit)
{
#ifdef __SANITIZE_ADDRESS__ /* it pads every block, and keeps those that are freed */
    (void)start, (void)limit;
#else
    ck_assert_int_le(peak_mib() - start, limit);
#endif
}

static void damage(const target *t, size_t usual_rounds)
{
    const char *file = test_scratch(t->file), *asked = g_getenv("ASSAY_DAMAGE_ROUNDS");
    const char *opened = t->opened ? test_scratch(t->opened) : file;
    ck_assert(opens(opened, t->tokenizer_only));
    size_t size = 0, rounds = asked ? g_ascii_strtoull(asked, NULL, 10) : usual_rounds, refused = 0;
    g_autofree char *whole = file_read(file, &size, NULL);
    size_t header = t->header ? t->header : size;
    int fd = open(file, O_WRONLY);
    long start = peak_mib();
    rng r = rng_stream(1, t->file);
    for (size_t round = 0; round < rounds; round++) {
        g_autofree char *bytes = g_memdup2(whole, header);
        for (uint64_t n = 1 + rng_below(&r, 3); n; n--)
            corrupt(bytes, header, &r);
        REQUIRE(pwrite(fd, bytes, header, 0) == (ssize_t)header, NULL);
        refused += !opens(opened, t->tokenizer_only);
    }
    ck_assert_uint_gt(refused, rounds / 4);
    REQUIRE(pwrite(fd, whole, header, 0) == (ssize_t)header, NULL);
    size -= g_str_has_suffix(file, ".json") && whole[size - 1] == '\n'; /* which JSON can do without */
    while (size) {
        size -= 1 + rng_below(&r, size / 16 + 1);
        REQUIRE(ftruncate(fd, (off_t)size) == 0, NULL);
        ck_assert_msg(!opens(opened, t->tokenizer_only), "%zu bytes of %s were accepted", size, file);
    }
    close(fd);
    assert_memory_within(start, 64);
}

START_TEST(damage_gives_a_clear_error_or_a_usable_model)
{
    write_targets();
    damage(&targets[_i], 500);
}

/* Up to the first tensor's data, or 0 for a file without any. */
static size_t header_bytes(const char *name)
{
    g_autoptr(GBytes) file = file_map(test_scratch(name), NULL);
    const uint8_t *start = g_bytes_get_data(file, NULL);
    if (g_str_has_suffix(name, ".safetensors"))
        return 8 + (size_t)ref_load(REF_I32, start, 0);
    g_auto(gguf_file) g = {0};
    g_autoptr(GHashTable) table = table_new();
    if (!gguf_read(&g, file, NULL) || !gguf_add_tensors(&g, table, NULL))
        return 0;
    size_t first = SIZE_MAX;
    g_autoptr(GPtrArray) names = table_names(table);
    for (size_t i = 0; i < names->len; i++)
        first = MIN(first, (size_t)(((table_tensor *)g_hash_table_lookup(table, names->pdata[i]))->all.data - start));
    return first;
}

START_TEST(so_does_damage_to_each_family)
{
    ASSERT_EXIT(test_shell("cp -r %s/%s family", test_source("suites/models"), families[_i]), 0);
    for (size_t i = 0; i < G_N_ELEMENTS(family_files); i++) {
        g_autofree char *file = g_build_filename("family", family_files[i], NULL);
        if (!g_file_test(test_scratch(file), G_FILE_TEST_EXISTS))
            continue;
        bool is_gguf = g_str_has_suffix(file, ".gguf");
        damage(&(target){.file = file, .opened = is_gguf ? NULL : "family", .header = header_bytes(file)}, 150);
        ASSERT_EXIT(test_shell("cp %s/%s/* family", test_source("suites/models"), families[_i]), 0);
    }
}

/* A read just past a mapping's end goes unseen, but AddressSanitizer guards the end of a copy. */
START_TEST(a_gguf_header_is_read_within_its_bytes)
{
    write_targets();
    const char *whole = test_read("pieces.gguf");
    for (size_t size = 0; size < 2300; size++) {
        g_autoptr(GBytes) bytes = g_bytes_new(whole, size);
        g_auto(gguf_file) g = {0};
        g_autoptr(GHashTable) table = table_new();
        REQUIRE(!gguf_read(&g, bytes, NULL) || !gguf_add_tensors(&g, table, NULL), NULL);
    }
}

/* Each list grows until it is refused unread, so the largest that is parsed has been tried. */
START_TEST(json_stays_within_the_memory_limit)
{
    static const char *const items[] = {"{},", "[],", "0,", "\"\",", "{\"a\":{\"b\":1.5}},"};
    long start = peak_mib();
    g_autoptr(GString) text = g_string_new("{\"list\":[");
    g_autoptr(GError) error = NULL;
    for (size_t count = 0, goal = 1 << 17; !error || !strstr(error->message, "MiB to parse"); goal += goal / 2) {
        for (; count < goal; count++)
            g_string_append(text, items[_i]);
        g_clear_error(&error);
        ck_assert_ptr_null(model_file_open_tokenizer(test_write("tokenizer.json", text->str), &error));
    }
    assert_memory_within(start, 176 + 2 * (long)(text->len >> 20));
}

void test_register(TCase *tests)
{
    tcase_add_loop_test(tests, damage_gives_a_clear_error_or_a_usable_model, 0, G_N_ELEMENTS(targets));
    tcase_add_loop_test(tests, so_does_damage_to_each_family, 0, G_N_ELEMENTS(families));
    tcase_add_test(tests, a_gguf_header_is_read_within_its_bytes);
    tcase_add_loop_test(tests, json_stays_within_the_memory_limit, 0, 5);
}
