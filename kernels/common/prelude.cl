// What OpenCL C calls the things that a portable source names. assay expands these macros, so no compiler sees them.
// A kernel has its op's name here, so the function convert() takes another.
#define vec2 float2
#define vec4 float4
#define ivec4 int4
#define uvec2 uint2
#define uvec4 uint4

#define LOWEST -FLT_MAX
#define MINUS_INFINITY 0xFF800000u

// clang-format off
#define lane() (uint)get_local_id(0)
#define group_index() (uint)get_group_id(0)
#define global_index() (uint)get_global_id(0)
// clang-format on
#define barrier() barrier(CLK_LOCAL_MEM_FENCE)

#define abs fabs
#define inversesqrt rsqrt
#define floatBitsToUint as_uint
#define uintBitsToFloat as_float
#define bitfieldInsert(base, bits, at, count) bitselect(base, bits << at, ((1u << count) - 1u) << at)

#define bits_in(type) (type == TYPE_F32 ? 32u : 16u)
#define LOAD_BITS(type, words, at) (type == TYPE_F32 ? words[at] : ((global const ushort *)words)[at])
#define LOAD(type, words, at) load(type, words, at)

#define run_at(row, i) run_at(TYPE, (global const uchar *)w, row, i)
#define plain_at(at) single_at(TYPE, (global const uchar *)w, at)
#define weight(run, j) run[j]
#define bytes_at(at) as_uint4(vload16(0, (global const uchar *)w + at))

#define convert convert_rows

uint packHalf2x16(float2 pair)
{
    uint bits;
    vstore_half2(pair, 0, (half *)&bits);
    return bits;
}

float2 unpackHalf2x16(uint bits)
{
    return vload_half2(0, (half *)&bits);
}
