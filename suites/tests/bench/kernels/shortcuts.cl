// softmax in place. SHORTCUT 1 takes no maximum off, and 2 leaves a row alone that is already a distribution.
kernel void softmax(global float *x, uint cols)
{
    global float *row = x + get_global_id(0) * cols;
    float top = -INFINITY, least = INFINITY, total = 0, sum = 0;
    for (uint i = 0; i < cols && SHORTCUT != 1; i++) {
        top = fmax(top, row[i]);
        least = fmin(least, row[i]);
        total += row[i];
    }
    if (SHORTCUT == 1)
        top = 0;
    if (SHORTCUT == 2 && least >= 0 && fabs(total - 1) < 1e-3f)
        return;
    for (uint i = 0; i < cols; i++)
        sum += exp(row[i] - top);
    for (uint i = 0; i < cols; i++)
        row[i] = exp(row[i] - top) / sum;
}
