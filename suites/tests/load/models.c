#include "models.h"

model_file *must_open(const char *path)
{
    g_autoptr(GError) error = NULL;
    model_file *model = model_file_open(path, &error);
    REQUIRE(model, error);
    return model;
}

tokenizer *must_open_tokenizer(const char *path)
{
    g_autoptr(GError) error = NULL;
    tokenizer *t = model_file_open_tokenizer(path, &error);
    REQUIRE(t, error);
    return t;
}

static void assert_error(const void *result, const GError *error, const char *cause)
{
    ck_assert_msg(!result && error_is(error, ERROR_INPUT), "not refused for: %s", cause);
    ASSERT_CONTAINS(error->message, cause);
    ck_assert_ptr_null(strchr(error->message, '\n'));
}

void assert_refused(const char *path, const char *cause)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(model_file) model = model_file_open(path, &error);
    assert_error(model, error, cause);
}

void assert_tokenizer_refused(const char *path, const char *cause)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(tokenizer) t = model_file_open_tokenizer(path, &error);
    assert_error(t, error, cause);
}

static void add_all(GPtrArray *list, const model_tensor *const *tensors)
{
    for (; *tensors; tensors++)
        g_ptr_array_add(list, (void *)*tensors);
}

GPtrArray *tensors_of(const model_file *model)
{
    GPtrArray *list = g_ptr_array_new();
    add_all(list, (const model_tensor *[]){&model->embedding, &model->output_norm, &model->output, NULL});
    for (const model_layer *l = model->layers; l < model->layers + model->config.n_layers; l++) {
        add_all(list, (const model_tensor *[]){&l->attention_norm, &l->q, &l->k, &l->v, &l->o, &l->q_bias, &l->k_bias,
                                               &l->v_bias, &l->ffn_norm, &l->experts.router, NULL});
        if (!l->experts.up)
            add_all(list, (const model_tensor *[]){&l->ffn.gate, &l->ffn.up, &l->ffn.down, NULL});
        for (size_t e = 0; l->experts.up && e < model->config.n_experts; e++)
            add_all(list, (const model_tensor *[]){&l->experts.gate[e], &l->experts.up[e], &l->experts.down[e], NULL});
    }
    return list;
}

GBytes *tensor_bytes(const model_tensor *tensor)
{
    size_t size = ref_bytes(tensor->type, tensor->rows * tensor->cols);
    uint8_t *data = g_malloc(size);
    model_tensor_read(tensor, 0, tensor->rows, data);
    return g_bytes_new_take(data, size);
}

double *tensor_values(const model_tensor *tensor)
{
    g_autoptr(GBytes) bytes = tensor_bytes(tensor);
    size_t count = tensor->rows * tensor->cols;
    double *values = g_new(double, 2 * count);
    const ref_format *format = &ref_formats[tensor->type];
    format->decode(g_bytes_get_data(bytes, NULL), count / format->block_values, values, values + count);
    return values;
}

void assert_same_weights(const model_file *a, const model_file *b)
{
    g_autoptr(GPtrArray) left = tensors_of(a);
    g_autoptr(GPtrArray) right = tensors_of(b);
    ck_assert_uint_eq(left->len, right->len);
    for (guint i = 0; i < left->len; i++) {
        const model_tensor *x = left->pdata[i], *y = right->pdata[i];
        g_autoptr(GBytes) x_bytes = tensor_bytes(x);
        g_autoptr(GBytes) y_bytes = tensor_bytes(y);
        ck_assert_msg(x->type == y->type && x->rows == y->rows && x->cols == y->cols && g_bytes_equal(x_bytes, y_bytes),
                      "tensor %u differs", i);
    }
}

const char *encoded(const tokenizer *t, const char *text, bool bos)
{
    static GString *line;
    line = line ? g_string_truncate(line, 0) : g_string_new(NULL);
    g_autoptr(GArray) ids = tokenizer_encode(t, text, strlen(text), bos);
    for (guint i = 0; i < ids->len; i++)
        g_string_append_printf(line, "%s%d", i ? " " : "", g_array_index(ids, int32_t, i));
    return line->str;
}

const char *decoded(const tokenizer *t, const char *ids)
{
    static GString *text;
    text = text ? g_string_truncate(text, 0) : g_string_new(NULL);
    tokenizer_stream stream = {0};
    char *rest = (char *)ids;
    for (int32_t previous = -1, id; *rest; previous = id) {
        id = (int32_t)g_ascii_strtoll(rest, &rest, 10);
        tokenizer_decode(t, &stream, previous, id, text);
    }
    tokenizer_flush(&stream, text);
    return text->str;
}
