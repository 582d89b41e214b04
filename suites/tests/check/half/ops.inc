/* Sound kernels on narrow operands, which work in f32. Each invocation has one row. The inputs are A, B and C. */
#if OP_GEMV
float sum = 0.0f;
for (uint c = 0u; c < cols; c++)
    sum = SUM(sum + A(row * cols + c) * B(c));
PUT(row, sum);
#elif OP_ADD
for (uint i = row * cols; i < (row + 1u) * cols; i++)
    PUT(i, A(i) + B(i));
#elif OP_RMS_NORM
float sum = 0.0f;
for (uint i = row * cols; i < (row + 1u) * cols; i++)
    sum = SUM(sum + A(i) * A(i));
for (uint c = 0u; c < cols; c++)
    PUT(row * cols + c, A(row * cols + c) / sqrt(sum / FLOAT(cols) + real) * B(c));
#elif OP_SOFTMAX
float top = A(row * cols), sum = 0.0f;
for (uint i = row * cols; i < (row + 1u) * cols; i++)
    top = max(top, A(i));
for (uint i = row * cols; i < (row + 1u) * cols; i++)
    sum = SUM(sum + exp(A(i) - top));
for (uint i = row * cols; i < (row + 1u) * cols; i++)
    PUT(i, exp(A(i) - top) / sum);
#elif OP_ROPE
for (uint c = 0u; c < cols; c += 2u) {
    uint i = row * cols + c, turn = row / heads * cols + c;
    float first = A(i), second = A(i + 1u);
    PUT(i, first * B(turn) - second * B(turn + 1u));
    PUT(i + 1u, first * B(turn + 1u) + second * B(turn));
}
#elif OP_ATTENTION
uint seen = keys - rows / heads + row / heads + 1u, first = row % heads / (heads / kv_heads) * cols;
float top = 0.0f, sum = 0.0f, mixed[512];
for (uint d = 0u; d < cols; d++)
    mixed[d] = 0.0f;
for (uint pass = 0u; pass < 2u; pass++)
    for (uint key = 0u; key < seen; key++) {
        uint at = key * kv_heads * cols + first;
        float score = 0.0f;
        for (uint d = 0u; d < cols; d++)
            score += A(row * cols + d) * B(at + d);
        score *= real;
        if (pass == 0u) {
            top = key == 0u ? score : max(top, score);
            continue;
        }
        float weight = exp(score - top);
        sum = SUM(sum + weight);
        for (uint d = 0u; d < cols; d++)
            mixed[d] = SUM(mixed[d] + weight * C(at + d));
    }
for (uint d = 0u; d < cols; d++)
    PUT(row * cols + d, mixed[d] / sum);
#endif
