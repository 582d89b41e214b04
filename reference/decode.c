#include "reference/decode.h"

#include <glib.h>

#include "reference/elementwise.h"
#include "reference/fast/products.h"
#include "reference/norm.h"

void ref_decode_product(const ref_arith *arith, const ref_matrix *w, const ref_decode_input *input, ref_value *y)
{
    size_t n = input->n;
    g_autofree ref_value *q = g_new(ref_value, n);
    g_autofree ref_value *d = g_new(ref_value, n / REF_Q8_BLOCK);
    /* A kernel may apply the gain first, which rounds once more. */
    for (size_t i = 0; i < n; i++)
        q[i] = input->norm ? ref_times3(arith, input->x[i], ref_exact(1), input->norm[i]) : input->x[i];
    ref_quantize_q8(arith, n, q, q, d);
    for (size_t i = 0; i < n; i++)
        q[i] = ref_nearest(q[i]);
    ref_fast_gemv_q8(arith, w, q, d, y);
    if (!input->norm)
        return;
    ref_value gain = ref_rms_gain(arith, n, input->eps, REF_ROUND_NONE, input->x);
    for (size_t r = 0; r < w->rows; r++) {
        double scale = y[r].scale * gain.value;
        y[r] = ref_times(arith, y[r], gain);
        y[r].scale = scale;
    }
}
