#include "model/load/gguf_file.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"

enum { MAX_KEYS = 1 << 14, MAX_HEADER_BYTES = 128 << 20 };

static const uint8_t widths[GGUF_TYPE_COUNT] = {
    [GGUF_U8] = 1,  [GGUF_I8] = 1,  [GGUF_BOOL] = 1, [GGUF_U16] = 2, [GGUF_I16] = 2, [GGUF_U32] = 4,
    [GGUF_I32] = 4, [GGUF_F32] = 4, [GGUF_U64] = 8,  [GGUF_I64] = 8, [GGUF_F64] = 8};

/* ggml's types by number. Those that assay reads are in ref_type_names. */
static const char *const tensor_types[] = {
    [0] = "f32",     [1] = "f16",    [2] = "q4_0",     [3] = "q4_1",    [6] = "q5_0",     [7] = "q5_1",
    [8] = "q8_0",    [9] = "q8_1",   [10] = "q2_k",    [11] = "q3_k",   [12] = "q4_k",    [13] = "q5_k",
    [14] = "q6_k",   [15] = "q8_k",  [16] = "iq2_xxs", [17] = "iq2_xs", [18] = "iq3_xxs", [19] = "iq1_s",
    [20] = "iq4_nl", [21] = "iq3_s", [22] = "iq2_s",   [23] = "iq4_xs", [24] = "int8",    [25] = "int16",
    [26] = "int32",  [27] = "int64", [28] = "f64",     [29] = "iq1_m",  [30] = "bf16",    [34] = "tq1_0",
    [35] = "tq2_0",  [39] = "mxfp4",
};

/* Reading past the end gives zeros and sets `overran`, so that a record needs one check. */
typedef struct {
    const uint8_t *data;
    uint64_t at, size;
    bool overran;
} cursor;

static cursor header_cursor(const gguf_file *g, uint64_t at)
{
    return (cursor){
        .data = g_bytes_get_data(g->file, NULL), .at = at, .size = MIN(g_bytes_get_size(g->file), MAX_HEADER_BYTES)};
}

static const uint8_t *take(cursor *c, uint64_t count, size_t width)
{
    c->overran |= count > (c->size - c->at) / width;
    if (c->overran)
        return NULL;
    c->at += count * width;
    return c->data + c->at - count * width;
}

static uint64_t little_endian(const uint8_t *bytes, size_t width)
{
    uint64_t value = 0;
    while (width--)
        value = value << 8 | bytes[width];
    return value;
}

static uint64_t take_integer(cursor *c, size_t width)
{
    const uint8_t *bytes = take(c, 1, width);
    return bytes ? little_endian(bytes, width) : 0;
}

static loader_quote take_name(cursor *c)
{
    uint64_t length = take_integer(c, 8);
    const uint8_t *text = take(c, length, 1);
    return loader_printable((const char *)text, text ? length : 0);
}

static bool within_header(const cursor *c, GError **error)
{
    if (c->overran && c->size == MAX_HEADER_BYTES)
        return fail(error, ERROR_INPUT, "damaged: its header runs past %d MiB", MAX_HEADER_BYTES >> 20);
    return !c->overran || fail(error, ERROR_INPUT, "truncated or damaged: its header runs past the end of the file");
}

static bool read_key(gguf_file *g, cursor *c, GError **error)
{
    loader_quote key = take_name(c);
    uint64_t type = take_integer(c, 4), count = 1;
    if (type == GGUF_ARRAY) {
        type = take_integer(c, 4);
        count = take_integer(c, 8);
    }
    if (type >= GGUF_TYPE_COUNT || type == GGUF_ARRAY)
        return fail(error, ERROR_INPUT, "the key %s has type %" PRIu64 ", which is not supported", key.text, type);
    gguf_value value = {.type = (gguf_type)type, .count = count, .data = c->data + c->at};
    if (type != GGUF_STRING)
        take(c, count, widths[type]);
    for (uint64_t i = 0; type == GGUF_STRING && i < count && !c->overran; i++)
        take(c, take_integer(c, 8), 1);
    if (!within_header(c, error))
        return false;
    bool is_new = g_hash_table_insert(g->keys, g_strdup(key.text), g_memdup2(&value, sizeof value));
    return is_new || fail(error, ERROR_INPUT, "the key %s is there twice", key.text);
}

bool gguf_read(gguf_file *g, GBytes *file, GError **error)
{
    if (!file)
        return false;
    *g = (gguf_file){.file = file, .keys = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free), .scope = ""};
    cursor c = header_cursor(g, 0);
    const uint8_t *magic = take(&c, 4, 1);
    uint32_t version = (uint32_t)take_integer(&c, 4);
    g->n_tensors = take_integer(&c, 8);
    uint64_t n_keys = take_integer(&c, 8);
    if (magic && memcmp(magic, "GGUF", 4) != 0)
        return fail(error, ERROR_INPUT, "not a GGUF file");
    if (!within_header(&c, error))
        return false;
    if (version && version % (1 << 24) == 0)
        return fail(error, ERROR_INPUT, "big-endian GGUF is not supported");
    if (version != 2 && version != 3)
        return fail(error, ERROR_INPUT, "GGUF version %u is not supported (only 2 and 3)", version);
    if (n_keys > MAX_KEYS || g->n_tensors > TABLE_MAX_TENSORS)
        return fail(error, ERROR_INPUT, "it claims %" PRIu64 " keys and %" PRIu64 " tensors; the limits are %d and %d",
                    n_keys, g->n_tensors, MAX_KEYS, TABLE_MAX_TENSORS);
    for (uint64_t i = 0; i < n_keys; i++)
        if (!read_key(g, &c, error))
            return false;
    g->tensors_at = c.at;
    return true;
}

void gguf_clear(gguf_file *g)
{
    g_clear_pointer(&g->keys, g_hash_table_unref);
    g_clear_error(&g->problem);
}

typedef struct {
    loader_quote name;
    table_tensor tensor;
    uint64_t offset;
} tensor_record;

static bool read_tensor(cursor *c, tensor_record *record, GError **error)
{
    record->name = take_name(c);
    uint64_t rank = take_integer(c, 4);
    if (rank > TABLE_MAX_RANK)
        return fail(error, ERROR_INPUT, "the tensor %s has %" PRIu64 " dimensions", record->name.text, rank);
    for (size_t i = 0; i < TABLE_MAX_RANK; i++)
        record->tensor.shape.extents[i] = i < rank ? take_integer(c, 8) : 1;
    uint64_t type = take_integer(c, 4);
    record->offset = take_integer(c, 8);
    const char *name = type < G_N_ELEMENTS(tensor_types) ? tensor_types[type] : NULL;
    int known = name ? text_choose("type", name, ref_type_names, NULL) : -1;
    record->tensor.all.type = (ref_type)MAX(known, 0);
    record->tensor.foreign_type = known >= 0 ? NULL : name ? name : "unknown";
    return within_header(c, error);
}

static bool add_record(GHashTable *table, const tensor_record *r, const uint8_t *area, uint64_t size, GError **error)
{
    if (r->tensor.foreign_type)
        return table_add(table, r->name.text, r->tensor, error);
    return table_add_at(table, r->name.text, r->tensor, area, size, r->offset, error);
}

bool gguf_add_tensors(gguf_file *g, GHashTable *table, GError **error)
{
    uint64_t alignment = gguf_count(g, "general.alignment", 32), size = g_bytes_get_size(g->file);
    if (!gguf_keys_hold(g, error))
        return false;
    if (!alignment)
        return fail(error, ERROR_INPUT, "general.alignment is 0");
    /* The data starts after the last record, so the records are read twice. */
    cursor c = header_cursor(g, g->tensors_at);
    tensor_record r = {0};
    for (uint64_t i = 0; i < g->n_tensors; i++)
        if (!read_tensor(&c, &r, error))
            return false;
    uint64_t start = MIN(round_up(c.at, alignment), size);
    c.at = g->tensors_at;
    for (uint64_t i = 0; i < g->n_tensors; i++) {
        if (!read_tensor(&c, &r, error) || !add_record(table, &r, c.data + start, size - start, error))
            return false;
        if (r.offset % alignment)
            return fail(error, ERROR_INPUT, "the tensor %s is not aligned to %" PRIu64 " bytes", r.name.text,
                        alignment);
    }
    return true;
}

const char *gguf_next_string(gguf_value *strings, uint32_t *length)
{
    *length = (uint32_t)little_endian(strings->data, 8); /* less than the header */
    const char *text = (const char *)strings->data + 8;
    strings->data += 8 + *length;
    strings->count--;
    return text;
}

double gguf_next_number(gguf_value *numbers)
{
    size_t width = widths[numbers->type];
    gguf_type type = numbers->type;
    const uint8_t *bytes = numbers->data;
    numbers->data += width;
    numbers->count--;
    union {
        uint64_t bits;
        double f64;
    } value = {little_endian(bytes, width)};
    if (type == GGUF_F32 || type == GGUF_F64)
        return type == GGUF_F32 ? ref_load(REF_F32, bytes, 0) : value.f64;
    bool is_signed = type == GGUF_I8 || type == GGUF_I16 || type == GGUF_I32 || type == GGUF_I64;
    if (is_signed && bytes[width - 1] >> 7)
        return -(double)(-value.bits & UINT64_MAX >> (64 - 8 * width));
    return (double)value.bits;
}

static void note_problem(gguf_file *g, const char *key, const char *problem)
{
    if (!g->problem)
        error_set(&g->problem, ERROR_INPUT, "the key %s%s %s", *key == '.' ? g->scope : "", key, problem);
}

static gguf_value find(gguf_file *g, const char *key, bool strings)
{
    g_autofree char *whole = g_strconcat(*key == '.' ? g->scope : "", key, NULL);
    const gguf_value *value = g_hash_table_lookup(g->keys, whole);
    if (value && (value->type == GGUF_STRING) == strings)
        return *value;
    if (value)
        note_problem(g, key, strings ? "is not text" : "is not a number");
    return (gguf_value){0};
}

gguf_value gguf_strings(gguf_file *g, const char *key)
{
    return find(g, key, true);
}

gguf_value gguf_numbers(gguf_file *g, const char *key)
{
    return find(g, key, false);
}

double gguf_number(gguf_file *g, const char *key, double fallback)
{
    gguf_value numbers = gguf_numbers(g, key);
    if (numbers.count > 1)
        note_problem(g, key, "is not one number");
    return numbers.count ? gguf_next_number(&numbers) : fallback;
}

uint32_t gguf_count(gguf_file *g, const char *key, int64_t fallback)
{
    double number = gguf_number(g, key, (double)fallback);
    if (number >= 0 && number <= UINT32_MAX && number == floor(number))
        return (uint32_t)number;
    note_problem(g, key, gguf_numbers(g, key).count ? "is not a count" : "is missing");
    return 0;
}

loader_quote gguf_name(gguf_file *g, const char *key, const char *fallback)
{
    gguf_value strings = gguf_strings(g, key);
    uint32_t length = (uint32_t)strlen(fallback);
    const char *text = strings.count ? gguf_next_string(&strings, &length) : fallback;
    return loader_printable(text, length);
}

bool gguf_keys_hold(const gguf_file *g, GError **error)
{
    return !g->problem || fail(error, ERROR_INPUT, "%s", g->problem->message);
}
