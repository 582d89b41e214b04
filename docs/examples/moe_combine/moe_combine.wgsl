// A thread for each output, which sums over the token's experts.
struct Params { hidden: u32, n_used: u32, accumulate: u32 }

@group(0) @binding(0) var<storage, read> z: array<f32>;
@group(0) @binding(1) var<storage, read> weight: array<f32>;
@group(0) @binding(2) var<storage, read_write> out: array<f32>;
@group(0) @binding(3) var<uniform> p: Params;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    let r = id.x;
    let token = id.y;
    if (r >= p.hidden) {
        return;
    }
    var sum = select(0.0, out[token * p.hidden + r], p.accumulate != 0);
    for (var e = token * p.n_used; e < (token + 1) * p.n_used; e++) {
        sum += weight[e] * z[e * p.hidden + r];
    }
    out[token * p.hidden + r] = sum;
}
