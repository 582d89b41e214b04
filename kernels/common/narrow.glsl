// The bits of a float as an f32, an f16 or a bf16.

// Drops low bits: to nearest, ties to even.
uint round_off(uint bits, uint count)
{
    return (bits + (1u << (count - 1u)) - 1u + (bits >> count & 1u)) >> count;
}

// packHalf2x16() truncates on some drivers, which would bias a cache.
uint bits_of(uint type, float value)
{
    uint bits = floatBitsToUint(value), size = bits & 0x7FFFFFFFu;
    if (type == TYPE_F32)
        return bits;
    if (size > 0x7F800000u)
        return 0x7FFFu; // NaN in either type
    if (type == TYPE_BF16)
        return round_off(bits, 16u);
    uint normal = min(round_off(size - (112u << 23), 13u), 0x7C00u),
         subnormal = uint(roundEven(abs(value) * 16777216.0));
    return (bits >> 16 & 0x8000u) | (size < 113u << 23 ? subnormal : normal);
}
