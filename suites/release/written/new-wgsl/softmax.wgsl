// A thread for each row. Taking off the row's maximum keeps exp() from overflowing.
struct Params { rows: u32, cols: u32 }

@group(0) @binding(0) var<storage, read> x: array<f32>;
@group(0) @binding(1) var<storage, read_write> y: array<f32>;
@group(0) @binding(2) var<uniform> p: Params;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    if (id.x >= p.rows) {
        return;
    }
    let first = id.x * p.cols;
    var top = x[first];
    for (var i = 1u; i < p.cols; i++) {
        top = max(top, x[first + i]);
    }
    var sum = 0.0;
    for (var i = 0u; i < p.cols; i++) {
        sum += exp(x[first + i] - top);
    }
    for (var i = 0u; i < p.cols; i++) {
        y[first + i] = exp(x[first + i] - top) / sum;
    }
}
