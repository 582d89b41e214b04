// The exponential is at most 1, so it cannot overflow.
float sigmoid(float x)
{
    float small = exp(-abs(x));
    return (x < 0.0 ? small : 1.0) / (1.0 + small);
}
