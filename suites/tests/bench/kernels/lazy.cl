// negate, with a habit that its first launches do not show.
enum { SOUND, TIRES, TRUSTS_OUTPUT, TRUSTS_NEIGHBOUR, ONLY_ONCE, OVERRUNS, UNDERRUNS };
#define MARK 0xABC00000u

kernel void negate(global const float *x, global float *y, global uint *launches, uint n)
{
    uint i = get_global_id(0);
    if (HABIT == OVERRUNS && i == 0)
        launches[(n + 3) / 4 * 4] = 0;
    if (HABIT == UNDERRUNS && i == 0)
        launches[-1] = 0;
    if (i >= n)
        return;
    uint before = launches[i] >> 20 == MARK >> 20 ? launches[i] - MARK : 0;
    launches[i] = MARK + min(before + 1, 100u);
    if ((HABIT == TIRES && before >= 2) || (HABIT == ONLY_ONCE && before >= 1))
        return;
    if (HABIT == TRUSTS_OUTPUT && y[i] != 0 && fabs(y[i]) <= 1)
        return;
    if (HABIT == TRUSTS_NEIGHBOUR && y[0] == -x[0] && before >= 2)
        return;
    y[i] = -x[i];
}
