/* Vectors of four doubles, on any architecture. No function takes or returns one by value, since how that is done
 * depends on the instruction set. */
#pragma once

#include <stdint.h>

enum { SIMD_LANES = 4 };
typedef double doubles __attribute__((vector_size(SIMD_LANES * sizeof(double))));
typedef uint64_t double_bits __attribute__((vector_size(sizeof(doubles))));

/* The four doubles from an aligned element of an array on. */
#define SIMD_AT(element) (*(doubles *)&(element))
#define SIMD_ABS(x) ((doubles)((double_bits)(x) & (UINT64_MAX >> 1)))

/* A function that is built twice: the loader picks the copy for AVX2 on a CPU that has it. */
#if defined(__x86_64__) && defined(__GLIBC__) && __has_attribute(target_clones)
#define SIMD_CLONES __attribute__((target_clones("avx2", "default")))
#else
#define SIMD_CLONES
#endif

/* A part of such a function, which is built with each copy and for its constant arguments. */
#define SIMD_INLINE inline __attribute__((always_inline))
#define SIMD_UNROLL _Pragma("GCC unroll 32")
