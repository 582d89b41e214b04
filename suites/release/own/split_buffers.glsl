layout(binding = 0) readonly buffer X
{
    float x[];
};
layout(binding = 1) buffer Y
{
    float y[];
};
layout(binding = 2) buffer Totals
{
    vec2 totals[];
};
layout(push_constant) uniform Params
{
    uint rows;
    float scale, one;
};
