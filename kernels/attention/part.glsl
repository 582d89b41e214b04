// Some keys' weights and weighted values, both over exp(top).
struct Part {
    vec4 sum;
    float top, total;
};

Part merge(Part a, Part b)
{
    float top = max(a.top, b.top), fade = exp(min(a.top, b.top) - top);
    float of_a = a.top < top ? fade : 1.0, of_b = b.top < top ? fade : 1.0;
    return Part(of_a * a.sum + of_b * b.sum, top, of_a * a.total + of_b * b.total);
}
