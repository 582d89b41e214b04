// A step of multiply() takes four columns of its four rows, since a CPU runs one work-item at a time.
enum { STEP_COLUMNS = 4 };
#define Columns float16

float4 quad_of(Run run, uint j)
{
    return (float4)(run[j], run[j + 1], run[j + 2], run[j + 3]);
}

float16 columns_of(Run a, Run b, Run c, Run d, uint j)
{
    return (float16)(quad_of(a, j), quad_of(b, j), quad_of(c, j), quad_of(d, j));
}

float16 factors_at(uint at)
{
    float4 quad = vload4(0, x + at);
    return (float16)(quad, quad, quad, quad);
}

// With this work-item's share of the weights that follow the last whole run.
float4 row_sums(float16 sums, uint4 rows, uint x_at)
{
    float4 totals = sums.s048c + sums.s159d + sums.s26ae + sums.s37bf;
#ifndef ONLY_TYPE // a block format has whole runs
    for (uint c = p.k - p.k % RUN + lane() % LANES; c < p.k; c += LANES)
        for (uint r = 0; r < 4; r++)
            totals[r] += plain_at(rows[r] + c) * x[x_at + c];
#endif
    return totals;
}
