/* GLSL ES. The driver tells the blocks and uniforms that it has kept, but neither those that it has removed, nor which
 * buffers are read-only. */
#include "base/text.h"
#include "kernel/language.h"
#include "kernel/loop_watch.h"
#include "kernel/request.h"

static bool claims(const char *text)
{
    g_autofree char *code = token_blank_comments(g_strdup(text), false);
    g_auto(GStrv) lines = g_strsplit(code, "\n", -1);
    for (char **line = lines; *line; line++)
        if (token_directive(*line, "version", ""))
            return g_str_has_suffix(g_strchomp(*line), "es");
    return false;
}

/* A workgroup that is too large does not compile. */
static bool check_demands(const outline *source, const char *refusal G_GNUC_UNUSED, const dev_info *device,
                          GError **error)
{
    static const char *const axes[] = {"local_size_x", "local_size_y", "local_size_z"};
    for (guint i = 0; i < source->items->len; i++) {
        const GArray *head = ((const outline_item *)source->items->pdata[i])->head;
        uint32_t local[3];
        for (int axis = 0; axis < 3; axis++) {
            gssize at = token_find(head, axes[axis]);
            local[axis] = at < 0 ? 1 : MAX(outline_argument(source, head, at + 2), 0);
        }
        if (!dev_check_workgroup(device, local, 0, error))
            return false;
    }
    bool asks_for_subgroups = token_occurs(source->directives, "GL_KHR_shader_subgroup*");
    return dev_check_features(device, asks_for_subgroups ? DEV_SUBGROUPS : 0, error);
}

/* `instance` is what stands between the block's closing brace and the semicolon. */
static void describe_block(const outline *source, const outline_item *item, const GArray *instance,
                           dev_resource *resource)
{
    if (resource->kind == DEV_SLOT_WRITE &&
        (token_occurs(item->head, "readonly") || token_occurs(item->body, "readonly")))
        resource->kind = DEV_SLOT_READ;
    resource->write_only = token_occurs(item->head, "writeonly");
    if (instance->len)
        resource->name = token_at(instance, 0)->text;
    /* Mesa overlooks the use of some blocks. */
    resource->used |= instance->len && token_occurs(source->used, resource->name);
    uint32_t members = 0;
    for (gssize at = 0; at < item->body->len; at++) {
        const token *next = token_at(item->body, at + 1);
        members += token_is(next, "; ,");
        if (!instance->len && token_is(next, "; , ["))
            resource->used |= token_at(item->body, at)->kind == TOKEN_WORD &&
                              token_occurs(source->used, token_at(item->body, at)->text);
    }
    /* If the driver has other members than the text shows, some were removed or lie in structs. */
    if (members < resource->block.members)
        resource->block = (dev_block){0};
    resource->block.open |= members != resource->block.members;
}

/* Returns whether the text shows it. */
static bool find_block(const outline *source, dev_resource *resource)
{
    for (guint i = 0; i + 1 < source->items->len; i++) {
        const outline_item *item = source->items->pdata[i], *next = source->items->pdata[i + 1];
        if (item->kind == OUTLINE_BLOCK && item->name == resource->name) {
            describe_block(source, item, next->head, resource);
            return true;
        }
    }
    resource->block = (dev_block){.open = true};
    return false;
}

static int uniform_index(const pass *p, const char *name)
{
    for (size_t i = 0; i < p->uniforms.count; i++)
        if (g_str_equal(p->uniforms.at[i].text, name))
            return (int)i;
    return -1;
}

static void add_uniform(const pass *p, const char *name, bool is_float, GPtrArray *declared, dev_interface *shader)
{
    if (!g_ptr_array_find(declared, name, NULL))
        g_ptr_array_add(declared, (char *)name);
    int index = uniform_index(p, name);
    if (index >= 0)
        dev_block_add(&shader->push.block, index, 1, is_float);
}

/* Reads a declaration such as `uniform int n, m`. */
static void read_uniforms(const pass *p, const GArray *head, GPtrArray *declared, dev_interface *shader)
{
    for (gssize end = 0; end < head->len; end++) {
        end = token_find_outside(head, end, ",");
        const token *name = token_at(head, end - 1);
        shader->partial |= name->kind != TOKEN_WORD;
        add_uniform(p, name->text, token_occurs(head, "float"), declared, shader);
    }
}

static bool check_uniforms(const program_request *r, GPtrArray *declared, dev_interface *shader, GError **error)
{
    const pass *p = r->pass;
    for (guint i = 0; i < shader->arguments->len; i++) {
        const dev_argument *kept = &g_array_index(shader->arguments, dev_argument, i);
        if (uniform_index(p, kept->name) < 0)
            return fail_at(r->kernel, p->uniforms.line, error, "%s uses the uniform %s, which 'uniforms' lacks",
                           request_path(r), kept->name);
        add_uniform(p, kept->name, kept->is_float, declared, shader);
    }
    g_ptr_array_add(declared, NULL);
    const char *const *known = (const char *const *)declared->pdata;
    for (size_t i = 0; !shader->partial && i < p->uniforms.count; i++)
        if (!g_strv_contains(known, p->uniforms.at[i].text)) {
            text_unknown("uniform", p->uniforms.at[i].text, known, error);
            return request_blame(r, p->uniforms.line, error);
        }
    return true;
}

static bool reflect(const program_request *request, const outline *source, dev_interface *shader, GError **error)
{
    static const char KEYWORDS[] = "buffer uniform";
    g_autoptr(GPtrArray) declared = g_ptr_array_new();
    shader->partial =
        !source->entry || token_occurs(source->directives, KEYWORDS) || token_occurs(source->conditional, KEYWORDS);
    shader->push.used = true;
    shader->push.block.words = request->pass->uniforms.count;
    int removed_blocks = 0;
    for (guint i = 0; i < source->items->len; i++) {
        const outline_item *item = source->items->pdata[i];
        if (!token_occurs(item->head, KEYWORDS))
            continue;
        if (item->kind == OUTLINE_BLOCK)
            removed_blocks++;
        else
            read_uniforms(request->pass, item->head, declared, shader);
    }
    for (guint i = 0; i < shader->resources->len; i++)
        if (find_block(source, &g_array_index(shader->resources, dev_resource, i)))
            removed_blocks--;
    shader->partial |= removed_blocks > 0;
    return request->pass->members || check_uniforms(request, declared, shader, error);
}

static GBytes *add_loop_watch(dev_program *program, const dev_interface *shader G_GNUC_UNUSED, int slot)
{
    GString *text = g_string_new(program->data);
    g_autoptr(GArray) tokens = token_read(text->str, 0);
    for (gssize at = (gssize)tokens->len - 1; at >= 0; at--)
        if (token_is(token_at(tokens, at), "main"))
            g_string_insert(text, (gssize)token_at(tokens, at)->start, "assay_");
    g_string_append_printf(text, "layout(std430, binding = %d) buffer AssayWatch { highp uint assay_watch[]; }; ",
                           slot);
    g_string_append(text, "void main() { assay_main(); ");
    loop_watch_append(text, "highp uint");
    return g_string_free_to_bytes(g_string_append(text, "}\n"));
}

const kernel_language language_glsl_es = {
    .title = "GLSL ES",
    .endings = {".comp", ".glsl"},
    .claims = claims,
    .code = DEV_CODE_GLSL_ES,
    .converts_no_integers = true,
    /* Mesa's, NVIDIA's and the preprocessor's. */
    .place_pattern = "(?<![\\w.:])(?|0:(\\d+)|0\\((\\d+)\\)|" LANGUAGE_SOURCE_NAME ":(\\d+))",
    .takes_uniforms = true,
    .slot_noun = "binding",
    .inline_params = "its uniforms",
    .unbound_params = "GLSL ES has no push constants: name the params in 'uniforms', or add params to the bindings",
    .check_demands = check_demands,
    .reflect = reflect,
    .add_loop_watch = add_loop_watch,
};
