/* ggml builds a shader once for each type, and chooses by the names of macros. A manifest gives assay's number of a
 * type instead, as WEIGHTS, SRC0, SRC1 or DST, so that one manifest serves them all. */
#if defined(WEIGHTS)
#if WEIGHTS == TYPE_F32
#define DATA_A_F32 1
#elif WEIGHTS == TYPE_F16
#define DATA_A_F16 1
#elif WEIGHTS == TYPE_BF16
#define DATA_A_BF16 1
#elif WEIGHTS == TYPE_Q4_0
#define DATA_A_Q4_0 1
#elif WEIGHTS == TYPE_Q4_1
#define DATA_A_Q4_1 1
#elif WEIGHTS == TYPE_Q5_0
#define DATA_A_Q5_0 1
#elif WEIGHTS == TYPE_Q8_0
#define DATA_A_Q8_0 1
#elif WEIGHTS == TYPE_Q4_K
#define DATA_A_Q4_K 1
#elif WEIGHTS == TYPE_Q5_K
#define DATA_A_Q5_K 1
#elif WEIGHTS == TYPE_Q6_K
#define DATA_A_Q6_K 1
#else
#error ggml has no such type of weights
#endif
#endif

#if defined(SRC0)
#if SRC0 == TYPE_F32
#define A_TYPE float
#elif SRC0 == TYPE_F16
#define A_TYPE float16_t
#else
#define A_TYPE uint16_t
#define DATA_A_BF16 1
#endif
#endif

#if defined(SRC1)
#if SRC1 == TYPE_F32
#define B_TYPE float
#define B_TYPEV2 vec2
#define B_TYPEV4 vec4
#elif SRC1 == TYPE_F16
#define B_TYPE float16_t
#define B_TYPEV2 f16vec2
#define B_TYPEV4 f16vec4
#else
#define B_TYPE uint16_t
#define DATA_B_BF16 1
#endif
#endif

#if defined(DST)
#if DST == TYPE_F32
#define D_TYPE float
#elif DST == TYPE_F16
#define D_TYPE float16_t
#else
#define D_TYPE uint16_t
#define DATA_D_BF16 1
#endif
#endif
