// A thread for each pair of neighbours. The table has each token's cosines and sines.
struct Params { n_heads: u32, head_dim: u32 }

@group(0) @binding(0) var<storage, read> x: array<vec2<f32>>;
@group(0) @binding(1) var<storage, read> table: array<vec2<f32>>;
@group(0) @binding(2) var<storage, read_write> y: array<vec2<f32>>;
@group(0) @binding(3) var<uniform> p: Params;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    let pair = id.x;
    let token = id.y;
    let pairs = p.head_dim / 2;
    if (pair >= p.n_heads * pairs) {
        return;
    }
    let at = token * p.n_heads * pairs + pair;
    let v = x[at];
    let turn = table[token * pairs + pair % pairs];
    y[at] = vec2(v.x * turn.x - v.y * turn.y, v.x * turn.y + v.y * turn.x);
}
