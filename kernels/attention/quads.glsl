// The four values at the indices `at`.
#define LOAD4(words, at)                                                                                               \
    vec4(LOAD(KV_TYPE, words, at.x), LOAD(KV_TYPE, words, at.y), LOAD(KV_TYPE, words, at.z), LOAD(KV_TYPE, words, at.w))
