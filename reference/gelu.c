#include "reference/gelu.h"

#include "reference/elementwise.h"

static ref_value constant(double value)
{
    return (ref_value){.value = value, .bound = value * REF_ULP};
}

ref_value ref_gelu(const ref_arith *arith, ref_value x)
{
    ref_value cubic = ref_times(arith, constant(0.044715), ref_times3(arith, x, x, x));
    ref_value share = ref_sigmoid(arith, ref_times(arith, constant(2 * sqrt(2 / M_PI)), ref_plus(arith, x, cubic)));
    share.bound += ref_tanh_form_error(arith);
    return ref_times(arith, x, share);
}
