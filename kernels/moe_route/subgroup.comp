#version 450
#include "subgroups.glsl"

layout(push_constant) uniform Params
{
    uint n_tokens, n_experts, n_used, by_sigmoid, steered, renormalize, n_groups, n_groups_used;
    float sum_floor, sum_eps, scale;
};
INPUT(0, float, scores);
INPUT(1, float, choice_bias);
OUTPUT(2, uint, ids);
OUTPUT(3, float, weight);

#include "route.glsl"

void main()
{
    uint token = gl_WorkGroupID.x * SUBGROUPS + gl_SubgroupID;
    if (token >= n_tokens)
        return;
    choose_experts(token * n_experts, n_used);
    store_choice(token * n_used);
}
