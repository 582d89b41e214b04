#include "reference/embed.h"

#include "reference/elementwise.h"

/* A block's weight has up to two scales to apply, a zero point and a minimum. */
enum { DECODING_ROUNDINGS = 4 };

static void decode_row(const ref_arith *arith, const ref_matrix *table, size_t row, ref_value *y)
{
    const ref_format *format = &ref_formats[table->type];
    double relative = format->n_scales ? ref_compound(arith->unit, DECODING_ROUNDINGS) : 0;
    double underflow = format->n_scales ? REF_UNDERFLOW * format->reach : 0; /* a subnormal scale, flushed */
    const uint8_t *block = table->data + ref_bytes(table->type, row * table->cols);
    for (size_t c = 0; c < table->cols; c += format->block_values, block += format->block_bytes) {
        double values[REF_LARGEST_BLOCK], magnitudes[REF_LARGEST_BLOCK];
        format->decode(block, 1, values, magnitudes);
        for (size_t j = 0; j < format->block_values; j++)
            y[c + j] = ref_moved((ref_value){.value = values[j], .bound = relative * magnitudes[j] + underflow});
    }
    ref_round_row(table->rounding, y, table->cols);
}

void ref_embed(const ref_arith *arith, const ref_matrix *table, size_t first, size_t n_tokens, const ref_value *tokens,
               const ref_value *prior, ref_value *y)
{
    for (size_t t = 0; t < n_tokens; t++) {
        double row = tokens[t].value - (double)first;
        if (row >= 0 && row < (double)table->rows)
            decode_row(arith, table, (size_t)row, y + t * table->cols);
        else
            for (size_t i = t * table->cols; i < (t + 1) * table->cols; i++)
                y[i] = prior ? prior[i] : ref_exact(NAN);
    }
}
