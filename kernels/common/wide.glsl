/* `wide` is WIDTH floats: four where the rows allow 16-byte loads, else one. */
#pragma once

#if WIDTH == 4
#define wide vec4
#else
#define wide float
#endif

float sum_of(wide v)
{
    vec4 parts = vec4(v);
    return WIDTH == 4 ? parts.x + parts.y + parts.z + parts.w : parts.x;
}

float max_of(wide v)
{
    vec4 parts = vec4(v);
    return max(max(parts.x, parts.y), max(parts.z, parts.w));
}
