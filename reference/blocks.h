/* The block formats of quantised weights, for the table in format.c. */
#pragma once

#include "reference/format.h"

typedef void ref_decoder(const uint8_t *data, size_t blocks, double *values, double *magnitudes);
typedef void ref_encoder(const float *values, size_t blocks, uint8_t *data);

ref_decoder ref_decode_q4_0, ref_decode_q4_1, ref_decode_q5_0, ref_decode_q8_0, ref_decode_q8_f32;
ref_decoder ref_decode_q4_k, ref_decode_q5_k, ref_decode_q6_k;
ref_encoder ref_encode_q4_0, ref_encode_q8_0;
