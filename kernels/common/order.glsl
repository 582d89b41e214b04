// An integer that orders as the float with these bits does. The two zeros are equal, and a NaN has a place too.
uint ordered(uint bits)
{
    return bits < 0x80000000u ? 0x80000000u + bits : 0u - bits;
}
