#include "portable.glsl"
#include "sigmoid.glsl"

INPUT(0, float, a);
INPUT(1, float, b);
INPUT(2, float, rate);
INPUT(3, float, bias);
OUTPUT(4, float, decay);
OUTPUT(5, float, beta);

// The exponential is at most 1, so it cannot overflow.
float softplus(float x)
{
    return max(x, 0.0) + log(1.0 + exp(-abs(x)));
}

void main()
{
    uint t = global_index() / p.n_heads, head = global_index() % p.n_heads;
    if (t >= p.n_tokens)
        return;
    float biased = a[p.a_offset + t * p.a_stride + head] + bias[p.bias_offset + head];
    decay[p.decay_offset + t * p.decay_stride + head] = rate[p.rate_offset + head] * softplus(biased);
    beta[p.beta_offset + t * p.beta_stride + head] = sigmoid(b[p.b_offset + t * p.b_stride + head]);
}
