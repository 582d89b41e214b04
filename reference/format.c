#include "reference/format.h"

#include <math.h>
#include <string.h>

/* A 16-bit binary float with `fraction` bits, whose normal exponents run from 1 - bias to bias. */
typedef struct {
    int fraction, bias;
} narrow;

static const narrow F16 = {.fraction = 10, .bias = 15}, BF16 = {.fraction = 7, .bias = 127};

static double widen(narrow type, uint16_t bits)
{
    int exponent = (bits & 0x7FFF) >> type.fraction, fraction = bits & ((1 << type.fraction) - 1);
    double size = fraction ? NAN : INFINITY;
    if (exponent <= 2 * type.bias) {
        uint64_t power = (uint64_t)((exponent ? exponent : 1) - type.bias - type.fraction + 1023) << 52;
        memcpy(&size, &power, sizeof size);
        size *= fraction + (exponent ? 1 << type.fraction : 0);
    }
    return bits >> 15 ? -size : size;
}

static int exponent_of(double value, int least)
{
    int exponent = value == 0 ? least : ilogb(value);
    return exponent < least ? least : exponent;
}

static uint16_t narrow_bits(narrow type, double value)
{
    int sign = signbit(value) ? 0x8000 : 0, infinity = (2 * type.bias + 1) << type.fraction;
    if (!isfinite(value))
        return (uint16_t)(sign | infinity | (isnan(value) ? 1 << (type.fraction - 1) : 0));
    int exponent = exponent_of(value, 1 - type.bias);
    /* The leading bit, and a carry out of the fraction, both add to the exponent's field. */
    int bits = ((exponent + type.bias - 1) << type.fraction) + (int)rint(ldexp(fabs(value), type.fraction - exponent));
    return (uint16_t)(sign | (bits < infinity ? bits : infinity));
}

double ref_e4m3(uint8_t bits)
{
    int exponent = bits >> 3 & 15, fraction = bits & 7;
    double size = (exponent ? (8 + fraction) << (exponent - 1) : fraction) * 0x1p-9;
    if ((bits & 0x7F) == 0x7F)
        return NAN;
    return bits >> 7 ? -size : size;
}

/* From 1.5 times a power of two on, the next is as near. */
static uint8_t e8m0_bits(double value)
{
    double size = fmin(fmax(fabs(value), 0x1p-127), 0x1p128);
    return (uint8_t)(ilogb(size / 1.5) + 1 + 127);
}

double ref_load(ref_type type, const void *data, size_t index)
{
    union {
        float f32;
        int32_t i32;
        uint16_t u16;
    } word;
    if (type == REF_I8)
        return ((const int8_t *)data)[index];
    if (type == REF_E8M0)
        return ldexp(1, ((const uint8_t *)data)[index] - 127);
    if (type == REF_F16 || type == REF_BF16) {
        memcpy(&word, (const uint8_t *)data + 2 * index, 2);
        return widen(type == REF_F16 ? F16 : BF16, word.u16);
    }
    memcpy(&word, (const uint8_t *)data + 4 * index, 4);
    return type == REF_I32 ? (double)word.i32 : (double)word.f32;
}

void ref_store(ref_type type, void *data, size_t index, double value)
{
    if (type == REF_I8)
        ((int8_t *)data)[index] = (int8_t)fmin(fmax(rint(value), INT8_MIN), INT8_MAX);
    else if (type == REF_E8M0)
        ((uint8_t *)data)[index] = e8m0_bits(value);
    else if (type == REF_I32)
        memcpy((uint8_t *)data + 4 * index, &(int32_t){(int32_t)fmin(fmax(rint(value), INT32_MIN), INT32_MAX)}, 4);
    else if (type == REF_F32)
        memcpy((uint8_t *)data + 4 * index, &(float){(float)value}, 4);
    else
        memcpy((uint8_t *)data + 2 * index, &(uint16_t){narrow_bits(type == REF_F16 ? F16 : BF16, value)}, 2);
}

double ref_spacing(ref_type type, double value)
{
    if (type == REF_I32 || type == REF_I8)
        return 1;
    narrow as = type == REF_F16 ? F16 : type == REF_BF16 ? BF16 : (narrow){.fraction = 23, .bias = 127};
    return ldexp(1, (isfinite(value) ? exponent_of(value, 1 - as.bias) : as.bias) - as.fraction);
}

const char *const ref_type_names[] = {"f32",  "f16",  "bf16",   "i32",    "i8",    "q4_0",    "q4_1",
                                      "q5_0", "q8_0", "q4_k",   "q5_k",   "q6_k",  "q8_f32",  "q5_1",
                                      "q2_k", "q3_k", "iq4_nl", "iq4_xs", "mxfp4", "fp8_f32", NULL};
