/* Case IDs, and the choice of shapes. */
#include "faulty.h"
#include "op/generate.h"
#include "op/pick.h"
#include "op/shape.h"
#include "op/tiling.h"

START_TEST(an_id_gives_its_case_again)
{
    for (const op_def *const *op = op_all(); *op; op++)
        for (uint64_t seed = 0; seed < 40; seed++) {
            rng r = {seed};
            op_case c = {.recipe = op_pick_recipe(*op, &r), .seed = rng_next(&r)}, again;
            ck_assert(op_pick_shape(&(op_picker){&(op_contract){*op, op_all_variables(*op)}, NULL, 1e6}, &r, &c.shape));
            g_autofree char *id = op_case_id(&c);
            g_autoptr(GError) error = NULL;
            REQUIRE(op_case_parse(&again, id, &error), error);
            ck_assert_mem_eq(&c.shape, &again.shape, sizeof c.shape);
            ck_assert(c.recipe == again.recipe && c.seed == again.seed);
            ck_assert_msg(!id[strspn(id, G_CSET_a_2_z G_CSET_DIGITS "_:=.-")], "%s is not safe in a shell", id);
        }
}

static char *digest_of(const char *id)
{
    g_autoptr(GError) error = NULL;
    op_case c;
    REQUIRE(op_case_parse(&c, id, &error), error);
    g_autoptr(op_data) data = op_data_generate(&c, &error);
    REQUIRE(data, error);
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    for (int o = 0; o < OP_MAX_OPERANDS; o++)
        if (data->bytes[o])
            g_checksum_update(sum, data->bytes[o], (gssize)(data->extent[o].rows * data->extent[o].row_bytes));
    return g_strndup(g_checksum_get_string(sum), 16);
}

/* The file has a line for each recipe of each op. Lines are added, and never changed. */
START_TEST(released_ids_keep_their_bits)
{
    const char *released = test_read(test_source("suites/released-cases.txt"));
    g_auto(GStrv) lines = g_strsplit(released, "\n", -1);
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) fields = g_strsplit(*line, " ", 2);
        g_autofree char *digest = **line && **line != '#' ? digest_of(fields[0]) : NULL;
        ck_assert_msg(!digest || g_str_equal(digest, fields[1]), "%s has changed", fields[0]);
    }
    ck_assert_uint_gt(g_strv_length(lines), 100);
}

static bool shows_recipe(const op_case *c)
{
    const op_recipe *recipe = &c->shape.op->recipes[c->recipe];
    return op_shape_work(&c->shape) >= 3000 && (!recipe->needs || op_shape_meets(&c->shape, recipe->needs)) &&
           (!recipe->tiled || op_tiled_period(c, &(op_shape){0}));
}

/* Not a test: `ASSAY_PRINT_CASES=1` prints the lines that the file lacks, and ASSAY_PRINT_CASES=ID that of one case. */
static void print_new_cases(void)
{
    const char *asked = g_getenv("ASSAY_PRINT_CASES");
    if (strchr(asked, ':')) {
        g_autofree char *digest = digest_of(asked);
        printf("%s %s\n", asked, digest);
    }
    const char *released = test_read(test_source("suites/released-cases.txt"));
    for (const op_def *const *op = op_all(); *op; op++)
        for (int recipe = 0; recipe < OP_MAX_RECIPES && (*op)->recipes[recipe].name; recipe++) {
            rng r = rng_stream(1, (*op)->recipes[recipe].name);
            op_case c = {.recipe = recipe, .seed = 1};
            op_shape pinned = {*op};
            if ((*op)->recipes[recipe].tiled)
                op_shape_set(&pinned, op_find_variable(*op, (*op)->split ? (*op)->split : (*op)->tiles, NULL), 600);
            while (
                !op_pick_shape(&(op_picker){&(op_contract){*op, op_all_variables(*op)}, &pinned, 1e6}, &r, &c.shape) ||
                !shows_recipe(&c))
                ;
            g_autofree char *pattern = g_strdup_printf("^%s:.*:%s:1 ", (*op)->name, (*op)->recipes[recipe].name);
            g_autofree char *id = op_case_id(&c), *digest = digest_of(id);
            if (!g_regex_match_simple(pattern, released, G_REGEX_MULTILINE, 0))
                printf("%s %s\n", id, digest);
        }
}

static const char *const conditions[] = {
    "head_dim == 80 && n_kv % 256 == 0",
    "n_heads == 7 * n_kv_heads && n_tokens == 1 && kv_type == f16",
    "(head_dim == 64 || head_dim == 96) && n_kv > 1000",
    "head_dim % 8 == 0 && k_stride % 8 == 0 && k_offset % 8 == 0 && n_tokens >= 16",
};

START_TEST(shapes_are_found_under_a_narrow_where)
{
    g_autoptr(GError) error = NULL;
    op_contract contract = {op_find("attention", NULL)};
    REQUIRE(op_contract_set(&contract, "where", conditions[_i], &error), error);
    g_autoptr(GHashTable) distinct = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (uint64_t seed = 0; seed < 30; seed++) {
        op_shape shape;
        ck_assert(op_pick_shape(&(op_picker){&contract, NULL, 1e7}, &(rng){seed}, &shape));
        REQUIRE(op_contract_accepts(&contract, &shape, &error), error);
        g_hash_table_add(distinct, op_shape_text(&shape, ','));
    }
    ck_assert_uint_ge(g_hash_table_size(distinct), 15);
    op_contract_clear(&contract);
}

START_TEST(a_count_of_cases_is_exact)
{
    write_faulty_glsl("NONE", "where = k % 48 == 0 && m > 2");
    g_autoptr(json_t) document = check_json(0, "--kernel k.ini --device vulkan --cases 37 --seed 5");
    ck_assert_uint_eq(summary_of(document, "pass"), 37);
}

START_TEST(a_model_gives_the_shapes)
{
    g_autoptr(json_t) document = check_json(0, "--model synth:tiny-moe --device cpu");
    result_with(document, "op", "moe_route");
    result_with(document, "op", "attention");
}

void test_register(TCase *tests)
{
    if (g_getenv("ASSAY_PRINT_CASES"))
        print_new_cases();
    tcase_add_test(tests, an_id_gives_its_case_again);
    tcase_add_test(tests, released_ids_keep_their_bits);
    tcase_add_loop_test(tests, shapes_are_found_under_a_narrow_where, 0, G_N_ELEMENTS(conditions));
    tcase_add_test(tests, a_count_of_cases_is_exact);
    tcase_add_test(tests, a_model_gives_the_shapes);
}
