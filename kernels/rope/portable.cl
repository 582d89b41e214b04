typedef struct {
    uint n_tokens, n_heads, head_dim, n_rot, half_split;
    uint table_offset, table_stride, x_offset, x_stride, y_offset, y_stride;
} params;

kernel void rope(global const params *p, global const float *table, global float *y, global const float *x)
{
    uint pairs = p->head_dim / 2, i = get_global_id(0) % pairs;
    size_t head = get_global_id(0) / pairs % p->n_heads, t = get_global_id(0) / pairs / p->n_heads;
    if (t >= p->n_tokens)
        return;
    bool turns = i < p->n_rot / 2, split = turns && p->half_split;
    uint a = split ? i : 2 * i, b = a + (split ? p->n_rot / 2 : 1);
    x += p->x_offset + t * p->x_stride + head * p->head_dim;
    y += p->y_offset + t * p->y_stride + head * p->head_dim;
    float2 v = (float2)(x[a], x[b]);
    if (turns) {
        float2 turn = vload2(i, table + p->table_offset + t * p->table_stride);
        v = turn.x * v + turn.y * (float2)(-v.y, v.x);
    }
    y[a] = v.x;
    y[b] = v.y;
}
