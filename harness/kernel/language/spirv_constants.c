/* Finds specialisation constants by their names. */
#include <string.h>

#include "base/text.h"
#include "device/spirv_cross.h"
#include "kernel/language.h"
#include "kernel/request.h"

typedef struct {
    const char *name; /* interned */
    uint32_t id, bits;
    bool is_float;
} named_constant;

static const char *name_of(spirv_module *module, uint32_t id)
{
    SPIRV_EACH(at, module) {
        if (spirv_op(at) == SpvOpName && spirv_word(at, 1) == id && spirv_length(at) > 2) {
            g_autofree char *name = g_strndup((const char *)(at + 2), sizeof *at * (spirv_length(at) - 2));
            return g_intern_string(name);
        }
    }
    return NULL;
}

/* The instruction that declares a constant's type, or NULL for a bool. */
static const uint32_t *type_of(spirv_module *module, uint32_t id)
{
    uint32_t type = 0;
    SPIRV_EACH(at, module) {
        if (spirv_op(at) == SpvOpSpecConstant && spirv_word(at, 2) == id)
            type = spirv_word(at, 1);
    }
    SPIRV_EACH(at, module) {
        if ((spirv_op(at) == SpvOpTypeFloat || spirv_op(at) == SpvOpTypeInt) && spirv_word(at, 1) == type)
            return at;
    }
    return NULL;
}

/* An array of named_constant. */
static GArray *read_constants(const dev_program *program, GError **error)
{
    g_autoptr(spirv_module) module = spirv_read(program, error);
    if (!module)
        return NULL;
    GArray *constants = g_array_new(false, false, sizeof(named_constant));
    SPIRV_EACH(at, module) {
        bool numbers_one = spirv_op(at) == SpvOpDecorate && spirv_word(at, 2) == SpvDecorationSpecId;
        const char *name = numbers_one ? name_of(module, at[1]) : NULL;
        if (!name)
            continue;
        const uint32_t *type = type_of(module, at[1]);
        named_constant constant = {.name = name,
                                   .id = spirv_word(at, 3),
                                   .bits = type ? spirv_word(type, 2) : 32,
                                   .is_float = type && spirv_op(type) == SpvOpTypeFloat};
        g_array_append_val(constants, constant);
    }
    return constants;
}

static const named_constant *find(const GArray *constants, const char *name, GError **error)
{
    g_autofree const char **names = g_new0(const char *, constants->len + 1);
    for (guint i = 0; i < constants->len; i++) {
        names[i] = g_array_index(constants, named_constant, i).name;
        if (g_str_equal(names[i], name))
            return &g_array_index(constants, named_constant, i);
    }
    if (!constants->len)
        return fail_null(error, ERROR_INPUT, "it has no specialisation constant %s, nor any other with a name", name);
    text_unknown("specialisation constant", name, names, error);
    return NULL;
}

/* Unlike one that is set by its number, it gets the value and not the bits. */
static bool convert(const manifest_item *item, const named_constant *constant, uint32_t *word, GError **error)
{
    if (constant->bits != 32)
        return fail(error, ERROR_INPUT, "%s has %u bits, and a constant must have 32", item->name, constant->bits);
    if (item->kind != ITEM_INTEGER)
        return constant->is_float || fail(error, ERROR_INPUT, "'%s' is a float, but %s is not", item->text, item->name);
    if (constant->is_float)
        memcpy(word, &(float){(float)(int32_t)*word}, sizeof *word);
    return true;
}

bool language_spirv_set_constants(const program_request *request, dev_program *program, GError **error)
{
    const manifest_item *items = request->pass->constants.at;
    g_autoptr(GArray) constants =
        read_constants(&(dev_program){.data = program->data, .size = program->size, .entry = program->entry}, error);
    for (size_t i = 0; constants && i < program->n_constants; i++) {
        const named_constant *constant = items[i].name ? find(constants, items[i].name, error) : NULL;
        if (items[i].name && (!constant || !convert(&items[i], constant, &program->constants[i].value, error)))
            return false;
        if (constant)
            program->constants[i].id = constant->id;
        for (size_t earlier = 0; earlier < i; earlier++)
            if (program->constants[earlier].id == program->constants[i].id)
                return fail(error, ERROR_INPUT, "constant %u is set twice", program->constants[i].id);
    }
    return constants != NULL;
}

bool language_spirv_sketch(const dev_program *program, shader_sketch *sketch, GError **error)
{
    g_autoptr(GArray) constants = read_constants(program, error);
    for (guint i = 0; constants && i < constants->len; i++) {
        sketch_constant constant = {.name = g_array_index(constants, named_constant, i).name};
        g_array_append_val(sketch->constants, constant);
    }
    return constants && spirv_reflect(program, &sketch->interface, error);
}
