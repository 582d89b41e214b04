// Routing that first chooses among equal groups of experts.

shared uint group_keys[MOST_EXPERTS / 2u];

// The sum of a group's two largest biased shares.
float group_score(uint start, uint size, uint at, float top, float total)
{
    float best = LOWEST, next = LOWEST;
    for (uint e = start; e < start + size; e++) {
        float value = share(scores[at + e], top, total);
        if (p.biased != 0u)
            value += bias[p.bias_offset + e];
        next = max(next, min(best, value));
        best = max(best, value);
    }
    return best + next;
}

// The experts of all but the best groups get the key 0, which is below that of any float.
void drop_groups(uint at, float top, float total)
{
    uint size = p.n_experts / p.n_groups;
    for (uint g = lane(); g < p.n_groups; g += GROUP)
        group_keys[g] = ordered(floatBitsToUint(group_score(g * size, size, at, top, total)));
    barrier(); // the experts' own keys are written too
    for (uint g = lane(); g < p.n_groups; g += GROUP) {
        uint ahead = 0u;
        for (uint rival = 0u; rival < p.n_groups; rival++)
            ahead += uint(rival < g ? group_keys[rival] >= group_keys[g] : group_keys[rival] > group_keys[g]);
        if (ahead >= p.n_groups_used)
            for (uint e = g * size; e < (g + 1u) * size; e++)
                keys[e] = 0u;
    }
}
