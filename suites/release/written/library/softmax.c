/* cc softmax.c $(pkg-config --cflags --libs assay) -lm */
#include <assay.h>
#include <math.h>
#include <stdio.h>

/* Wrong: without the row's maximum taken off, expf() overflows. */
static assay_status softmax(assay_call *call, void *user)
{
    (void)user;
    int64_t rows = assay_get_size(call, "rows"), cols = assay_get_size(call, "cols");
    const float *x = assay_get_operand(call, "x").data;
    float *y = assay_get_operand(call, "y").data;
    for (int64_t r = 0; r < rows; r++, x += cols, y += cols) {
        float sum = 0;
        for (int64_t c = 0; c < cols; c++)
            sum += y[c] = expf(x[c]);
        for (int64_t c = 0; c < cols; c++)
            y[c] /= sum;
    }
    return ASSAY_HELD;
}

int main(void)
{
    assay_session *session = assay_new("this CPU");
    assay_register(session, "softmax", "naive", NULL, softmax, NULL);
    assay_status status = assay_check(session);
    fputs(assay_report(session), stdout);
    assay_free(session);
    return (int)status;
}
