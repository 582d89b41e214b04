#include "op/npy.h"

#include <string.h>

#include "base/file.h"

static const char MAGIC[] = "\x93NUMPY\x01"; /* with its NUL: version 1.0 */
enum { PREAMBLE = sizeof MAGIC + 2, ALIGNMENT = 64 };

static const char *type_code(ref_type type)
{
    static const char *const codes[REF_TYPE_COUNT] = {
        [REF_F32] = "<f4", [REF_F16] = "<f2", [REF_BF16] = "<u2", [REF_I32] = "<i4", [REF_I8] = "|i1",
    };
    return codes[type] ? codes[type] : "|u1";
}

static bool write_array(const char *path, const char *code, uint64_t rows, uint64_t cols, const void *data, size_t size,
                        GError **error)
{
    g_autofree char *header = g_strdup_printf("{'descr': '%s', 'fortran_order': False, 'shape': (%" G_GUINT64_FORMAT
                                              ", %" G_GUINT64_FORMAT "), }",
                                              code, rows, cols);
    int length = (int)(strlen(header) + PREAMBLE + ALIGNMENT) / ALIGNMENT * ALIGNMENT - PREAMBLE;
    g_autoptr(file_draft) draft = file_draft_open(path, error);
    if (!draft)
        return false;
    fwrite(MAGIC, 1, sizeof MAGIC, draft->stream);
    fprintf(draft->stream, "%c%c%-*s\n", length & 255, length >> 8, length - 1, header);
    if (size)
        fwrite(data, 1, size, draft->stream);
    return file_draft_commit(draft, error);
}

bool npy_write(const char *path, const op_extent *extent, const void *rows, GError **error)
{
    uint64_t cols = ref_formats[extent->type].n_scales ? extent->row_bytes : extent->cols;
    return write_array(path, type_code(extent->type), extent->rows, cols, rows, extent->rows * extent->row_bytes,
                       error);
}

bool npy_write_doubles(const char *path, uint64_t rows, uint64_t cols, const double *values, GError **error)
{
    return write_array(path, "<f8", rows, cols, values, rows * cols * sizeof *values, error);
}

bool npy_read(const char *path, const op_extent *extent, void *rows, GError **error)
{
    g_autoptr(GBytes) file = file_map(path, error);
    if (!file)
        return false;
    size_t size = 0, wanted = extent->rows * extent->row_bytes;
    const uint8_t *bytes = g_bytes_get_data(file, &size);
    if (size < PREAMBLE || memcmp(bytes, MAGIC, sizeof MAGIC) != 0)
        return fail(error, ERROR_INPUT, "%s is not a .npy file of version 1.0", path);
    size_t length = bytes[PREAMBLE - 2] | bytes[PREAMBLE - 1] << 8;
    const char *header = (const char *)bytes + PREAMBLE;
    if (size != PREAMBLE + length + wanted || !g_strstr_len(header, (gssize)length, type_code(extent->type)) ||
        !g_strstr_len(header, (gssize)length, "False"))
        return fail(error, ERROR_INPUT, "%s does not hold %" G_GUINT64_FORMAT " rows of %" G_GUINT64_FORMAT " %s", path,
                    extent->rows, extent->cols, ref_type_names[extent->type]);
    memcpy(rows, header + length, wanted);
    return true;
}
