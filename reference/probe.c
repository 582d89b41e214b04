#include "reference/probe.h"

#include "reference/format.h"

/* Here one ULP is the true spacing at the value, as the specifications mean it. */
static ref_value within(double value, double ulps, double absolute)
{
    return (ref_value){.value = value, .bound = fmax(ulps * ref_spacing(REF_F32, value), absolute)};
}

ref_value ref_probe(const ref_arith *arith, ref_probe_function function, double a, double b, double c)
{
    switch (function) {
    case REF_PROBE_EXP:
        return within(exp(a), arith->exp_ulp + arith->exp_ulp_slope * fabs(a), 0);
    case REF_PROBE_LOG:
        return within(log(a), arith->log_ulp, a >= 0.5 && a <= 2 ? arith->log_absolute : 0);
    case REF_PROBE_SIN:
        return within(sin(a), arith->trig_ulp, arith->trig_absolute);
    case REF_PROBE_COS:
        return within(cos(a), arith->trig_ulp, arith->trig_absolute);
    case REF_PROBE_DIVIDE:
        return within(a / b, arith->divide_ulp, 0);
    case REF_PROBE_RSQRT:
        return within(1 / sqrt(a), arith->rsqrt_ulp, 0);
    case REF_PROBE_ROUNDING:
        return within(a + b, arith->unit / REF_ULP, 0);
    case REF_PROBE_SUBNORMALS:
        return ref_times(arith, ref_exact(a), ref_exact(b));
    case REF_PROBE_CONTRACTION:
        return ref_plus(arith, ref_times(arith, ref_exact(a), ref_exact(b)), ref_exact(c));
    default:
        return (ref_value){.value = a, .bound = ref_spacing(REF_F16, a)};
    }
}
