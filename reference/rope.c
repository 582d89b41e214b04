#include "reference/rope.h"

#include <string.h>

double ref_yarn_factor(const ref_yarn *yarn, size_t pair)
{
    if (yarn->stretch <= 1)
        return 1;
    double ramp = fmin(fmax(((double)pair - yarn->ramp_low) / (yarn->ramp_high - yarn->ramp_low), 0), 1);
    return (1 - ramp) + ramp / yarn->stretch;
}

/* How far a kernel's own cosine or sine may be from the true one. */
static double own_error(const ref_arith *arith, const ref_rope_shape *s, size_t pair, double angle)
{
    double reduced = 4 * REF_ULP * fmin(angle, 2 * M_PI);
    /* pow() loses a few ULP for each octave of its result, and a running product a few for each pair. */
    double octaves = 2.0 * (double)pair / (double)s->n_rot * log2(s->base);
    double declared = s->angle ? (24 + 8 * octaves + 4 * (double)pair) * REF_ULP + ref_rounding_unit(s->angle) : 0;
    /* The ramp is a quotient of two differences, and the mix a few roundings more. These are errors of the frequency
     * before it is stretched. */
    if (s->angle && s->yarn.stretch > 1)
        declared += (arith->divide_ulp + 8) * REF_ULP / ref_yarn_factor(&s->yarn, pair);
    return arith->trig_absolute + arith->trig_ulp * REF_ULP + reduced + declared * angle;
}

/* Relative. Engines work the magnitude out as a factor times 1 + 0.1 log(stretch), and then multiply by it. */
static double magnitude_error(const ref_arith *arith, const ref_yarn *yarn)
{
    return yarn->stretch <= 1 && ref_yarn_magnitude(yarn) == 1 ? 0 : (arith->log_ulp + 5) * REF_ULP;
}

static ref_value dot2(const ref_arith *arith, ref_value a, ref_value b, ref_value c, ref_value d)
{
    return ref_plus(arith, ref_times(arith, a, b), ref_times(arith, c, d));
}

void ref_rope(const ref_arith *arith, const ref_rope_shape *s, const ref_value *x, const ref_value *table,
              const ref_value *factors, ref_value *y)
{
    memcpy(y, x, s->n_tokens * s->n_heads * s->head_dim * sizeof *y);
    double magnitude = ref_yarn_magnitude(&s->yarn);
    for (size_t t = 0; t < s->n_tokens; t++)
        for (size_t i = 0; i < s->n_rot / 2; i++) {
            double frequency = pow(s->base, -2.0 * (double)i / (double)s->n_rot) / (factors ? factors[i].value : 1);
            double angle = ref_rope_position(s, t) * (frequency * ref_yarn_factor(&s->yarn, i));
            ref_value turn[2] = {ref_exact(magnitude * cos(angle)), ref_exact(magnitude * sin(angle))};
            for (size_t j = 0; j < 2; j++) {
                double stored = table ? table[t * s->n_rot + 2 * i + j].bound + fabs(turn[j].value) * REF_ULP : 0;
                stored += ref_round(s->table, turn[j]).bound;
                double own = magnitude * own_error(arith, s, i, angle);
                own += magnitude_error(arith, &s->yarn) * (fabs(turn[j].value) + own);
                /* The last term is for the doubles that the table, and this reference, were made in. */
                turn[j].bound = (table ? stored : own) + magnitude * (angle + 1) * 0x1p-46;
            }
            for (size_t h = t * s->n_heads; h < (t + 1) * s->n_heads; h++) {
                size_t a = h * s->head_dim + (s->half_split ? i : 2 * i), b = a + (s->half_split ? s->n_rot / 2 : 1);
                y[a] = dot2(arith, x[a], turn[0], ref_negate(x[b]), turn[1]);
                y[b] = dot2(arith, x[a], turn[1], x[b], turn[0]);
            }
        }
}
