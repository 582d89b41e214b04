#include "sanitize/oclgrind_images.h"

#include "device/backend.h"
#include "sanitize/declarations.h"

/* The low 48 bits of an address are its offset in the buffer. An image's hold its width, its type and its channels.
 * These are macros, so that a report has the line of the call. A channel's type is a letter and a size, as 'f' 4. */
static const char MACROS[] =
    "#define image1d_buffer_t __global uchar *\n"
    "#define read_only\n#define __read_only\n#define write_only\n#define __write_only\n"
    "#define read_write\n#define __read_write\n"
    "#define ASSAY_FORMAT(image) ((ulong)(image) & 0xFFFFFFFFFFFF)\n"
    "#define get_image_width(image) (int)(ASSAY_FORMAT(image) >> 16)\n"
    "#define ASSAY_CHANNELS(image, index) int assay_format = ASSAY_FORMAT(image) & 0xFFFF, assay_size = assay_format "
    ">> 4 & 15, assay_count = assay_format & 15, assay_kind = assay_format >> 8; __global uchar *assay_at = (image) - "
    "ASSAY_FORMAT(image) + (long)(index) * assay_size * assay_count; "
    "for (int assay_c = 0; assay_c < assay_count; assay_c++, assay_at += assay_size)\n"
    "#define ASSAY_AS(type) (*(__global type *)assay_at)\n"
    "#define ASSAY_READ(type, image, index) ({ type assay_v[4]; vstore4((type##4)(0, 0, 0, 1), 0, assay_v); "
    "ASSAY_CHANNELS(image, index) "
    "assay_v[assay_c] = assay_kind == 'f' ? (type)(assay_size == 4 ? ASSAY_AS(float) : vload_half(0, (__global half "
    "*)assay_at)) : assay_size == 4 ? (type)ASSAY_AS(int) : assay_kind == 'i' ? (type)(assay_size == 2 ? "
    "ASSAY_AS(short) : ASSAY_AS(char)) : (type)(assay_size == 2 ? ASSAY_AS(ushort) : ASSAY_AS(uchar)); "
    "vload4(0, assay_v); })\n"
    "#define ASSAY_WRITE(type, image, index, ...) ({ type assay_v[4]; vstore4((type##4)(__VA_ARGS__), 0, assay_v); "
    "ASSAY_CHANNELS(image, index) if (assay_size == 4) ASSAY_AS(type) = assay_v[assay_c]; else if (assay_kind == 'f') "
    "vstore_half((float)assay_v[assay_c], 0, (__global half *)assay_at); else if (assay_size == 2) ASSAY_AS(short) = "
    "assay_v[assay_c]; else ASSAY_AS(char) = assay_v[assay_c]; })\n"
    "#define read_imagef(image, index) ASSAY_READ(float, image, index)\n"
    "#define read_imagei(image, index) ASSAY_READ(int, image, index)\n"
    "#define read_imageui(image, index) ASSAY_READ(uint, image, index)\n"
    "#define read_imageh(image, index) convert_half4(read_imagef(image, index))\n"
    "#define write_imagef(image, index, ...) ASSAY_WRITE(float, image, index, __VA_ARGS__)\n"
    "#define write_imagei(image, index, ...) ASSAY_WRITE(int, image, index, __VA_ARGS__)\n"
    "#define write_imageui(image, index, ...) ASSAY_WRITE(uint, image, index, __VA_ARGS__)\n"
    "#define write_imageh(image, index, ...) write_imagef(image, index, convert_float4((half4)(__VA_ARGS__)))\n";

char *oclgrind_images_replace(const char *source, const host_dispatch *dispatch, GError **error)
{
    const dev_pipeline *pipeline = dispatch->command->pipeline;
    const GArray *arguments = pipeline->interface.arguments;
    g_autoptr(GString) formats = g_string_new(NULL);
    for (guint i = 0; i < arguments->len; i++) {
        const dev_argument *argument = &g_array_index(arguments, dev_argument, i);
        if (argument->passed != DEV_IMAGE)
            continue;
        size_t slot = dev_argument_at(dev_inline_params(pipeline), pipeline->program.n_slots, i).slot;
        dev_pixel pixel = pipeline->program.images[slot];
        uint64_t size = dev_param_bytes(pixel.type), width = dispatch->bindings[slot].size / size / pixel.channels;
        uint64_t format = width << 16 | *dev_param_type_names[pixel.type] << 8 | size << 4 | pixel.channels;
        g_string_append_printf(formats, " %s += %" G_GUINT64_FORMAT "UL;", argument->name, format);
    }
    if (!formats->len)
        return g_strdup(source);
    size_t body = declarations_body(source, dispatch->program.entry);
    if (!body)
        return fail_null(error, ERROR_UNSUPPORTED, "Oclgrind cannot be given images where a macro names the kernel");
    return g_strdup_printf("%s%.*s%s%s", MACROS, (int)body, source, formats->str, source + body);
}
