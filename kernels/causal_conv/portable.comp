// Only the first taps - 1 tokens see the state. One invocation takes them all, so it can then replace the state.
#include "portable.glsl"
#include "sigmoid.glsl"

INPUT(0, float, x);
INPUT(1, float, weight);
OUTPUT(2, float, state);
OUTPUT(3, float, y);
INPUT(4, float, bias);

// The rows are those of the state, followed by those of x.
float input_at(uint row, uint c)
{
    if (row < p.taps - 1u)
        return state[p.state_offset + row * p.state_stride + c];
    return x[p.x_offset + (row - (p.taps - 1u)) * p.x_stride + c];
}

void main()
{
    uint kept = p.taps - 1u, first = global_index() / p.channels * kept, c = global_index() % p.channels;
    for (uint t = first; t < min(first + kept, p.n_tokens); t++) {
        float sum = p.biased != 0u ? bias[p.bias_offset + c] : 0.0;
        for (uint tap = 0u; tap < p.taps; tap++)
            sum += weight[p.weight_offset + c * p.weight_stride + tap] * input_at(t + tap, c);
        y[p.y_offset + t * p.y_stride + c] = p.silu != 0u ? sum * sigmoid(sum) : sum;
    }
    for (uint row = 0u; first == 0u && row < kept; row++)
        state[p.state_offset + row * p.state_stride + c] = input_at(p.n_tokens + row, c);
}
