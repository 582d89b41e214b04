// What a head multiplies its mask by. The first slopes, a power of two of them, fall to 2^-max_bias, and the others lie
// between those.
float alibi_slope(float max_bias, uint head, uint heads)
{
    uint first = 1u;
    while (first <= heads / 2u)
        first *= 2u;
    uint halves = head < first ? 2u * head + 2u : 2u * (head - first) + 1u;
    return max_bias == 0.0 ? 1.0 : exp2(-max_bias * float(halves) / float(2u * first));
}
