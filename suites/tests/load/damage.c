/* Truncated, corrupted and boastful files. $ASSAY_DAMAGE_ROUNDS makes the search longer. */
#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/file.h"
#include "base/rng.h"
#include "model/load/gguf_file.h"
#include "writers.h"

static const struct {
    const char *file, *opened; /* NULL: the file itself */
    size_t header;             /* the bytes to corrupt; 0: all */
    bool tokenizer_only;
} targets[] = {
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

static void read_last_rows(const model_file *model)
{
    g_autoptr(GPtrArray) tensors = tensors_of(model);
    for (guint i = 0; i < tensors->len; i++) {
        const model_tensor *tensor = tensors->pdata[i];
        g_autofree uint8_t *row = g_malloc(ref_bytes(tensor->type, tensor->cols));
        if (tensor->rows)
            model_tensor_read(tensor, tensor->rows - 1, 1, row);
    }
}

/* Uses all that opens, and checks the error of what does not. */
static bool opens(const char *path, bool tokenizer_only)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(model_file) model = tokenizer_only ? NULL : model_file_open(path, &error);
    g_autoptr(tokenizer) t = tokenizer_only ? model_file_open_tokenizer(path, &error) : NULL;
    if (model) {
        read_last_rows(model);
        t = model_file_tokenizer(model, NULL, &error);
    }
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

START_TEST(damage_gives_a_clear_error_or_a_usable_model)
{
    write_targets();
    const char *file = test_scratch(targets[_i].file), *asked = g_getenv("ASSAY_DAMAGE_ROUNDS");
    const char *opened = targets[_i].opened ? test_scratch(targets[_i].opened) : file;
    ck_assert(opens(opened, targets[_i].tokenizer_only));
    size_t size = 0, rounds = asked ? g_ascii_strtoull(asked, NULL, 10) : 500, refused = 0;
    g_autofree char *whole = file_read(file, &size, NULL);
    size_t header = targets[_i].header ? targets[_i].header : size;
    int fd = open(file, O_WRONLY);
    long start = peak_mib();
    rng r = rng_stream(1, targets[_i].file);
    for (size_t round = 0; round < rounds; round++) {
        g_autofree char *bytes = g_memdup2(whole, header);
        for (uint64_t n = 1 + rng_below(&r, 3); n; n--)
            corrupt(bytes, header, &r);
        REQUIRE(pwrite(fd, bytes, header, 0) == (ssize_t)header, NULL);
        refused += !opens(opened, targets[_i].tokenizer_only);
    }
    ck_assert_uint_gt(refused, rounds / 4);
    REQUIRE(pwrite(fd, whole, header, 0) == (ssize_t)header, NULL);
    while (size) {
        size -= 1 + rng_below(&r, size / 16 + 1);
        REQUIRE(ftruncate(fd, (off_t)size) == 0, NULL);
        ck_assert_msg(!opens(opened, targets[_i].tokenizer_only), "%zu bytes of %s were accepted", size, file);
    }
    close(fd);
    assert_memory_within(start, 64);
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
    tcase_add_test(tests, a_gguf_header_is_read_within_its_bytes);
    tcase_add_loop_test(tests, json_stays_within_the_memory_limit, 0, 5);
}
