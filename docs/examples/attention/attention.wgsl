// A thread for each output. It walks the keys once, and rescales its sums whenever the largest score grows.
struct Params { n_tokens: u32, n_heads: u32, n_kv_heads: u32, head_dim: u32, n_kv: u32, scale: f32 }

@group(0) @binding(0) var<storage, read> q: array<f32>;
@group(0) @binding(1) var<storage, read> k: array<f32>;
@group(0) @binding(2) var<storage, read> v: array<f32>;
@group(0) @binding(3) var<storage, read_write> out: array<f32>;
@group(0) @binding(4) var<uniform> p: Params;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    let head = id.x / p.head_dim;
    let d = id.x % p.head_dim;
    let token = id.y;
    if (head >= p.n_heads) {
        return;
    }
    let query = (token * p.n_heads + head) * p.head_dim;
    let kv_head = head / (p.n_heads / p.n_kv_heads);
    var top = -3e38;
    var weights = 0.0;
    var sum = 0.0;
    for (var key = 0u; key <= p.n_kv - p.n_tokens + token; key++) {
        let at = (key * p.n_kv_heads + kv_head) * p.head_dim;
        var score = 0.0;
        for (var i = 0u; i < p.head_dim; i++) {
            score += q[query + i] * k[at + i];
        }
        score *= p.scale;
        let fade = select(1.0, exp(top - score), score > top);
        top = max(top, score);
        let weight = exp(score - top);
        weights = weights * fade + weight;
        sum = sum * fade + weight * v[at + d];
    }
    out[query + d] = sum / weights;
}
