// Four indices from `first` on, of which those past `count` repeat the last.
uvec4 four_from(uint first, uint count)
{
    // Oclgrind 21.10 gets min() of a vector and a scalar wrong.
    return min(first + uvec4(0, 1, 2, 3), count - 1u + uvec4(0));
}
