/* Files of tokenizers that are as large as real ones, or damaged. $ASSAY_DAMAGE_ROUNDS makes the search longer. */
#include <jansson.h>
#include <sys/resource.h>

#include "base/rng.h"
#include "writers.h"

/* Gemma 3's numbers of tokens, merges and added tokens, in as long a file. A token is a number in base 64. */
static void write_large_json(void)
{
    enum { DIGITS = 64, PAIRS = DIGITS * DIGITS, TRIPLES = PAIRS * DIGITS, ADDED = 6400 };
    FILE *file = fopen(test_scratch("tokenizer.json"), "w");
    char digits[DIGITS][4] = {0};
    for (int i = 0; i < DIGITS; i++)
        g_unichar_to_utf8(0x4E00 + i, digits[i]);
    fputs("{\n\"added_tokens\": [", file);
    for (int i = 0; i < ADDED; i++)
        fprintf(file, "%s{\"content\": \"<unused%d>\"}", i ? ",\n" : "", i);
    fputs("], \"model\": {\"vocab\": {", file);
    for (int i = 0; i < TRIPLES; i++)
        fprintf(file, "      \"%s%s%s\": %d,\n", digits[i / PAIRS], digits[i / DIGITS % DIGITS], digits[i % DIGITS], i);
    for (int i = 0; i < PAIRS; i++)
        fprintf(file, "      \"%s%s\": %d,\n", digits[i / DIGITS], digits[i % DIGITS], TRIPLES + i);
    for (int i = 0; i < DIGITS; i++)
        fprintf(file, "%s\"%s\": %d", i ? ",\n" : "", digits[i], TRIPLES + PAIRS + i);
    fputs("}, \"merges\": [", file);
    for (int i = 0; i < TRIPLES; i++) {
        const char *a = digits[i / PAIRS], *b = digits[i / DIGITS % DIGITS], *c = digits[i % DIGITS];
        fprintf(file, "      [\n        \"%s%s\",\n        \"%s\"\n      ],\n", a, b, c);
        fprintf(file, "      [\n        \"%s\",\n        \"%s%s\"\n      ],\n", a, b, c);
    }
    fprintf(file, "[\"%s\", \"%s\"]]}}", digits[0], digits[1]);
    ck_assert_int_eq(fclose(file), 0);
}

START_TEST(a_file_as_large_as_gemmas_fits_the_limits)
{
    write_large_json();
    g_autoptr(tokenizer) t = must_open_tokenizer(test_scratch("tokenizer.json"));
    ck_assert_str_eq(encoded(t, "\u4E00\u4E01\u4E02<unused6399>", false), "66 272703");
#ifndef __SANITIZE_ADDRESS__ /* it pads every block, and keeps those that are freed */
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    ck_assert_int_lt(usage.ru_maxrss >> 10, 256);
#endif
}

static void collect_containers(json_t *value, GPtrArray *containers)
{
    const char *key = NULL;
    json_t *inner = NULL;
    if (json_object_size(value) || json_array_size(value))
        g_ptr_array_add(containers, value);
    json_object_foreach(value, key, inner) {
        collect_containers(inner, containers);
    }
    for (size_t i = 0; i < json_array_size(value); i++)
        collect_containers(json_array_get(value, i), containers);
}

/* Puts a value of any type in the place of one, so that the damage gets past the parser. */
static void corrupt_a_value(json_t *root, rng *r)
{
    json_auto_t *values =
        json_loads("[null, true, false, -1, 0, 1, 524287, 4294967296, 1.5, \"\", \" \", \"a\", \"2.0\","
                   "[], [0], [\"a\"], {}, {\"content\": \"b\"}, {\"type\": \"Sequence\"}]",
                   0, NULL);
    json_t *value = json_array_get(values, rng_below(r, json_array_size(values)));
    g_autoptr(GPtrArray) containers = g_ptr_array_new();
    collect_containers(root, containers);
    json_t *container = containers->pdata[rng_below(r, containers->len)];
    if (json_is_array(container)) {
        json_array_set(container, rng_below(r, json_array_size(container)), value);
        return;
    }
    void *member = json_object_iter(container);
    for (uint64_t skipped = rng_below(r, json_object_size(container)); skipped; skipped--)
        member = json_object_iter_next(container, member);
    json_object_iter_set(container, member, value);
}

static bool opens_and_encodes(const char *folder)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(tokenizer) t = model_file_open_tokenizer(folder, &error);
    if (!t) {
        REQUIRE(error_is(error, ERROR_INPUT) && !strchr(error->message, '\n'), error);
        return false;
    }
    const char text[] = "<s> ab\0<x> a.b \xE2\x96<y>\xFF e\xCC\x81\n";
    g_autoptr(GArray) ids = tokenizer_encode(t, text, sizeof text - 1, ENCODE_BOS | ENCODE_COMPLETE);
    bool within = true;
    for (guint i = 0; i < ids->len; i++)
        within &= (size_t)g_array_index(ids, int32_t, i) < tokenizer_size(t);
    REQUIRE(within && !error, error);
    return true;
}

START_TEST(damaged_fields_give_a_clear_error_or_a_usable_tokenizer)
{
    const char *config = "{'added_tokens_decoder': {'30': {'content': '<y>', 'lstrip': true}}, 'add_bos_token': true,"
                         "'bos_token': {'content': '<s>'}, 'extra_special_tokens': {'a_token': '<z>'}}";
    json_auto_t *settings = json_load_file(write_json("tokenizer_config.json", config), 0, NULL);
    json_auto_t *cases = json_load_file(test_source("suites/tests/load/tokenizer_cases.json"), 0, NULL);
    const json_t *fields = json_object_get(cases, "fields");
    const char *asked = g_getenv("ASSAY_DAMAGE_ROUNDS"), *folder = test_scratch(".");
    const char *paths[] = {test_scratch("tokenizer.json"), test_scratch("tokenizer_config.json")};
    size_t rounds = asked ? g_ascii_strtoull(asked, NULL, 10) : 1000, opened = 0;
    rng r = {1};
    for (size_t round = 0; round < rounds; round++) {
        json_auto_t *files =
            json_pack("[oo]", json_deep_copy(json_object_get(cases, "base")), json_deep_copy(settings));
        json_auto_t *patch =
            json_deep_copy(json_object_get(json_array_get(fields, round % json_array_size(fields)), "patch"));
        json_object_update_recursive(json_array_get(files, 0), patch);
        corrupt_a_value(json_array_get(files, rng_below(&r, 4) == 0), &r);
        for (size_t i = 0; i < 2; i++)
            json_dump_file(json_array_get(files, i), paths[i], 0);
        opened += opens_and_encodes(folder);
    }
    ck_assert(opened > rounds / 10 && opened < rounds * 9 / 10);
}

void test_register(TCase *tests)
{
    tcase_add_test(tests, a_file_as_large_as_gemmas_fits_the_limits);
    tcase_add_test(tests, damaged_fields_give_a_clear_error_or_a_usable_tokenizer);
}
