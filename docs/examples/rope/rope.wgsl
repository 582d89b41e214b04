// A thread for each pair: neighbours, or with half_split one value from each half of a head.
// The table has each token's cosines and sines.
struct Params { n_heads: u32, head_dim: u32, half_split: u32 }

@group(0) @binding(0) var<storage, read> x: array<f32>;
@group(0) @binding(1) var<storage, read> table: array<vec2<f32>>;
@group(0) @binding(2) var<storage, read_write> y: array<f32>;
@group(0) @binding(3) var<uniform> p: Params;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    let pair = id.x;
    let token = id.y;
    let pairs = p.head_dim / 2;
    if (pair >= p.n_heads * pairs) {
        return;
    }
    let head = token * p.n_heads + pair / pairs;
    let i = pair % pairs;
    let at = head * p.head_dim + select(2 * i, i, p.half_split != 0);
    let other = at + select(1u, pairs, p.half_split != 0);
    let v = vec2(x[at], x[other]);
    let turn = table[token * pairs + i];
    y[at] = v.x * turn.x - v.y * turn.y;
    y[other] = v.x * turn.y + v.y * turn.x;
}
