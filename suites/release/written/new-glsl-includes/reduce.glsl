// Defines `type name(type a)`, which combines a value from each invocation of the workgroup and gives all the result.
// `combined` is an expression in `a` and `b`.
// clang-format off
#define REDUCTION(name, type, combined)                           \
    shared type name##_parts[GROUP];                              \
    type name(type a)                                             \
    {                                                             \
        barrier(); /* the last result has been read */            \
        name##_parts[lane()] = a;                                 \
        for (uint apart = GROUP / 2u; apart > 0u; apart /= 2u) {  \
            barrier();                                            \
            if (lane() < apart) {                                 \
                type b = name##_parts[lane() + apart];            \
                a = combined;                                     \
                name##_parts[lane()] = a;                         \
            }                                                     \
        }                                                         \
        barrier();                                                \
        return name##_parts[0];                                   \
    }
// clang-format on
