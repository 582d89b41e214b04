/* ggml needs cl_khr_fp16, which PoCL's packages leave out. Their compiler, Clang, has the type all the same once the
 * extension is declared. What is missing then is the library, of which these are the functions that the kernels call.
 */
#ifndef cl_khr_fp16
#pragma OPENCL EXTENSION cl_khr_fp16 : begin
#pragma OPENCL EXTENSION cl_khr_fp16 : end
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

#define BUILT_IN static __attribute__((overloadable))
#define HALF_VECTOR(n)                                                                                                 \
    typedef half half##n __attribute__((ext_vector_type(n)));                                                          \
    BUILT_IN float##n convert_float##n(half##n v)                                                                      \
    {                                                                                                                  \
        return __builtin_convertvector(v, float##n);                                                                   \
    }                                                                                                                  \
    BUILT_IN half##n convert_half##n(float##n v)                                                                       \
    {                                                                                                                  \
        return __builtin_convertvector(v, half##n);                                                                    \
    }
HALF_VECTOR(2)
HALF_VECTOR(4)
HALF_VECTOR(8)
HALF_VECTOR(16)

BUILT_IN float convert_float(half v)
{
    return v;
}

BUILT_IN half convert_half(float v)
{
    return v;
}

BUILT_IN half exp(half v)
{
    return exp((float)v);
}

BUILT_IN half4 read_imageh(read_only image1d_buffer_t image, int index)
{
    return convert_half4(read_imagef(image, index));
}
#endif
