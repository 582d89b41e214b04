// y = W x, a thread for each row. A block of W is 18 bytes: an f16 scale, then 32 weights of 4 bits.
struct Params { m: u32, k: u32 }

@group(0) @binding(0) var<storage, read> w: array<u32>;
@group(0) @binding(1) var<storage, read> x: array<f32>;
@group(0) @binding(2) var<storage, read_write> y: array<f32>;
@group(0) @binding(3) var<uniform> p: Params;

fn byte_at(at: u32) -> u32 {
    return (w[at / 4] >> (at % 4 * 8)) & 255;
}

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    let row = id.x;
    if (row >= p.m) {
        return;
    }
    var sum = 0.0;
    for (var block = 0u; block < p.k / 32; block++) {
        let at = (row * (p.k / 32) + block) * 18;
        let d = unpack2x16float(byte_at(at) | (byte_at(at + 1) << 8)).x;
        for (var j = 0u; j < 16; j++) {
            let pair = i32(byte_at(at + 2 + j));
            sum += d * f32((pair & 15) - 8) * x[block * 32 + j];
            sum += d * f32((pair >> 4) - 8) * x[block * 32 + j + 16];
        }
    }
    y[row] = sum;
}
