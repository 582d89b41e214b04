/* A back end to load. It is ggml's own for the CPU, and says that it was asked for. */
#include <ggml-backend.h>
#include <stdio.h>

ggml_backend_reg_t ggml_backend_init(void);

ggml_backend_reg_t ggml_backend_init(void)
{
    fputs("the plug-in is loaded\n", stderr);
    return ggml_backend_reg_by_name("CPU");
}
