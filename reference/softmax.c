#include "reference/softmax.h"

/* What a row's weights share. */
typedef struct {
    ref_value top;   /* the largest score */
    double count;    /* of live scores */
    double rescales; /* how often an online softmax may change its maximum */
} row;

static bool is_live(const ref_value *mask, size_t i)
{
    return !mask || mask[i].value != -INFINITY;
}

static row survey(const ref_softmax_form *form, size_t n, const ref_value *x, const ref_value *mask,
                  const ref_value *sink)
{
    row r = sink ? (row){.top = *sink, .count = 1} : (row){0};
    bool all_equal = !sink || sink->bound == 0;
    for (size_t i = 0; i < n; i++) {
        if (!is_live(mask, i))
            continue;
        all_equal = all_equal && x[i].bound <= 0x1p-60 && (r.count == 0 || x[i].value == r.top.value);
        if (r.count == 0 || (x[i].value - r.top.value) * form->scale > 0)
            r.top = x[i];
        r.count++;
    }
    r.rescales = all_equal ? 0 : r.count - 1;
    return r;
}

/* exp(scale (x - top)), and the least and most that a kernel may hold for it, up to a factor common to the row. */
typedef struct {
    double value, least, most;
} weight;

static weight weigh(const ref_arith *arith, const ref_softmax_form *form, const row *r, ref_value x)
{
    double scale = fabs(form->scale), gap = scale * fabs(x.value - r->top.value);
    if (isinf(x.value) && isinf(gap))
        return (weight){0};
    double shift = scale * x.bound + (3 * arith->unit + arith->exp_ulp_slope * M_LOG2E * REF_ULP) * gap;
    /* Scale and log2(e) may be applied before the maximum is taken off. Equal logits still round alike. */
    if (x.value != r->top.value || x.bound > 0)
        shift += 3 * arith->unit * scale * (ref_reach(x) + ref_reach(r->top));
    shift += (1 + r->rescales) * (arith->exp_ulp * REF_ULP + arith->unit);
    double value = exp(-gap);
    if (shift < 0x1p-8) /* the common case, without two more calls */
        return (weight){.value = value, .least = value * (1 - shift), .most = value * (1 + shift + shift * shift)};
    return (weight){.value = value, .least = exp(-gap - shift), .most = exp(fmin(shift - gap, 700))};
}

/* `sink` is NULL, or a logit that counts only in the divisor. */
static void share_out(const ref_arith *arith, const ref_softmax_form *form, size_t n, const ref_value *x,
                      const ref_value *mask, const ref_value *sink, ref_value *y)
{
    row r = survey(form, n, x, mask, sink);
    weight total = sink ? weigh(arith, form, &r, *sink) : (weight){0};
    for (size_t i = 0; i < n; i++) {
        weight w = is_live(mask, i) ? weigh(arith, form, &r, x[i]) : (weight){0};
        total = (weight){.value = total.value + w.value, .least = total.least + w.least, .most = total.most + w.most};
        /* y holds the weights until the second loop. */
        y[i] = (ref_value){.value = w.value, .bound = w.least, .scale = w.most};
    }

    /* The errors of the sum, of the division, and of a declared rounding of the weights, in dividend and divisor. */
    double sum_unit = fmax(arith->unit, ref_rounding_unit(form->sum));
    double relative = ref_compound(sum_unit, r.count + 2) + (arith->divide_ulp + 1) * REF_ULP;
    relative = ref_compound(relative + 2 * ref_rounding_unit(form->weight), 1);
    double lost = 4 * REF_UNDERFLOW + (form->weight == REF_ROUND_F16 ? 0x1p-14 : 0);
    for (size_t i = 0; i < n; i++) {
        if (!is_live(mask, i))
            continue;
        /* A weight is at its largest share when it is high and all the others are low. */
        weight w = {.value = y[i].value, .least = y[i].bound, .most = y[i].scale};
        double value = w.value / total.value, slack = 0x1p-50 * r.count;
        double most = w.most > 0 ? w.most / (w.most + fmax(total.least * (1 - slack) - w.least, 0)) : 0;
        double least = w.least > 0 ? w.least / (w.least + (total.most * (1 + slack) - w.most)) : 0;
        double bound = fmax(most - value, value - least) + most * (relative + r.count * lost) + lost;
        y[i] = (ref_value){.value = value, .bound = bound, .scale = value};
    }
}

void ref_softmax(const ref_arith *arith, const ref_softmax_form *form, size_t n, const ref_value *x,
                 const ref_value *mask, ref_value *y)
{
    share_out(arith, form, n, x, mask, NULL, y);
}

static bool adds_only_zeros(const ref_softmax_bias *bias, size_t n, const ref_value *mask)
{
    for (size_t i = 0; mask && i < n; i++)
        if (is_live(mask, i) && mask[i].value != 0)
            return false;
    return bias->of_distance.value == 0;
}

static ref_value declared_product(const ref_arith *arith, ref_rounding rounding, ref_value factor, ref_value x)
{
    return ref_round(rounding, ref_times(arith, ref_round(rounding, factor), x));
}

/* log2(e) may be applied to each term, or the scale to their sum, so a rounding follows the terms and not the sum. */
static ref_value plus_bias(const ref_arith *arith, ref_rounding rounding, ref_value logit, ref_value term)
{
    ref_value sum = ref_plus(arith, logit, term);
    sum.bound += (arith->divide_ulp + 2) * REF_ULP * ref_reach(term) + 2 * arith->unit * ref_reach(logit);
    return ref_round(rounding, sum);
}

/* A softmax ignores what all its logits share, so a kernel may count distances from any place in the row. */
static ref_value distance_term(const ref_arith *arith, const ref_softmax_bias *bias, size_t n, size_t i)
{
    ref_value term = declared_product(arith, bias->rounding, bias->of_distance,
                                      ref_exact(-fabs(bias->position - (double)(bias->first + i))));
    term.bound += 8 * REF_ULP * ref_reach(bias->of_distance) * (double)(bias->first + n);
    return term;
}

void ref_biased_softmax(const ref_arith *arith, const ref_softmax_form *form, const ref_softmax_bias *bias, size_t n,
                        const ref_value *x, const ref_value *mask, ref_value *y)
{
    if (!bias->sink && adds_only_zeros(bias, n, mask)) {
        ref_softmax(arith, form, n, x, mask, y);
        return;
    }
    for (size_t i = 0; i < n; i++) {
        if (!is_live(mask, i) || isinf(x[i].value)) {
            y[i] = ref_exact(x[i].value * form->scale);
            continue;
        }
        y[i] = ref_round(bias->rounding, ref_times(arith, x[i], ref_exact(form->scale)));
        if (mask)
            y[i] =
                plus_bias(arith, bias->rounding, y[i], declared_product(arith, bias->rounding, bias->of_mask, mask[i]));
        if (bias->of_distance.value != 0)
            y[i] = plus_bias(arith, bias->rounding, y[i], distance_term(arith, bias, n, i));
    }
    ref_softmax_form scaled = *form;
    scaled.scale = 1;
    ref_value sink = bias->sink ? ref_round(bias->rounding, *bias->sink) : ref_exact(0);
    share_out(arith, &scaled, n, y, mask, bias->sink ? &sink : NULL, y);
}

/* A kernel may take it as a power of a rounded base, through a logarithm. The exponent multiplies both errors. */
ref_value ref_alibi_slope(const ref_arith *arith, double max_bias, size_t head, size_t n_heads)
{
    if (max_bias == 0)
        return ref_exact(1);
    double n = ldexp(1, ilogb((double)n_heads)), h = (double)head;
    double exponent = h < n ? h + 1 : 2 * (h - n) + 1, octaves = max_bias * exponent / (h < n ? n : 2 * n);
    double ulps = arith->exp_ulp + (arith->exp_ulp_slope + arith->log_ulp + 4) * octaves;
    double slope = exp2(-octaves), relative = ulps * REF_ULP + exponent * (arith->log_absolute + 2 * REF_ULP);
    return (ref_value){.value = slope, .bound = slope * ref_compound(relative, 1)};
}
