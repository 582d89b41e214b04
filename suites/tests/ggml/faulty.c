/* Faults of a host's code, which the linker puts between the adapter and ggml. */
#include <ggml.h>
#include <signal.h>

typedef struct ggml_tensor tensor;

/* NOLINTBEGIN(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp): the linker chooses these names. */
__typeof__(ggml_soft_max_ext) __wrap_ggml_soft_max_ext, __real_ggml_soft_max_ext;
__typeof__(ggml_view_2d) __wrap_ggml_view_2d, __real_ggml_view_2d;
__typeof__(ggml_neg) __wrap_ggml_neg, __real_ggml_neg;
__typeof__(ggml_gelu) __wrap_ggml_gelu, __real_ggml_gelu;

tensor *__wrap_ggml_soft_max_ext(struct ggml_context *context, tensor *x, tensor *mask, float scale, float max_bias)
{
    return __real_ggml_soft_max_ext(context, x, mask, scale * 1.001F, max_bias);
}

tensor *__wrap_ggml_view_2d(struct ggml_context *context, tensor *t, int64_t cols, int64_t rows, size_t stride,
                            size_t offset)
{
    return __real_ggml_view_2d(context, t, cols, rows, stride, offset / 16 * 16);
}

tensor *__wrap_ggml_neg(struct ggml_context *context, tensor *x)
{
    GGML_ASSERT(x->ne[0] != 7);
    return __real_ggml_neg(context, x);
}

tensor *__wrap_ggml_gelu(struct ggml_context *context, tensor *x)
{
    if (x->ne[0] == 7)
        raise(SIGKILL);
    return __real_ggml_gelu(context, x);
}
/* NOLINTEND(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp) */
