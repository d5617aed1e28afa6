// A frame to measure, and the reductions that a renderer's author would write for it by hand.

@vertex
fn cover(@builtin(vertex_index) n: u32) -> @builtin(position) vec4<f32> {
    return vec4(f32(n & 1u) * 4.0 - 1.0, f32(n >> 1u) * 4.0 - 1.0, 0.5, 1.0);
}

struct Fragment { @location(0) colour: vec4<f32>, @builtin(frag_depth) depth: f32 }

// Noise, which no GPU can store compressed. `textures.rs` has the same.
@fragment
fn shade(@builtin(position) at: vec4<f32>) -> Fragment {
    let seed = (u32(at.y) * 4096u + u32(at.x)) * 2654435761u;
    let bits = (seed ^ (seed >> 15u)) * 2246822519u;
    let colour = vec3<f32>((vec3(bits) >> vec3(2u, 12u, 22u)) & vec3(1023u)) + 1.0;
    return Fragment(vec4(colour / 64.0, 1.0), f32((bits >> 9u) + 1000u) / 16777216.0);
}

// A workgroup is GROUP_X by 256 / GROUP_X. It takes TILES_X by TILES_Y tiles of its own shape.
override GROUP_X: u32;
override TILES_X: u32;
override TILES_Y: u32;
override GROUP_Y = 256u / GROUP_X;
// The least and the greatest depth, or else the sum of log-luminance.
override IS_DEPTH: bool;

@group(0) @binding(0) var frame: texture_2d<f32>;
@group(0) @binding(1) var<storage, read_write> partials: array<vec2<f32>>;

var<workgroup> slots: array<vec2<f32>, 256>;

fn identity() -> vec2<f32> { return select(vec2(0.0), vec2(1.0, 0.0), IS_DEPTH); }

fn combine(a: vec2<f32>, b: vec2<f32>) -> vec2<f32> {
    if IS_DEPTH { return vec2(min(a.x, b.x), max(a.y, b.y)); }
    return vec2(a.x + b.x, 0.0);
}

fn lift(texel: vec4<f32>) -> vec2<f32> {
    if IS_DEPTH { return texel.xx; }
    return vec2(log2(dot(texel.rgb, vec3(0.2126, 0.7152, 0.0722))), 0.0);
}

fn write_total(local: u32, place: u32, own: vec2<f32>) {
    slots[local] = own;
    for (var span = 128u; span > 0u; span /= 2u) {
        workgroupBarrier();
        if local < span { slots[local] = combine(slots[local], slots[local + span]); }
    }
    if local == 0u { partials[place] = slots[0]; }
}

// Leaves a partial for each workgroup, from place 1 on.
@compute @workgroup_size(GROUP_X, GROUP_Y)
fn fold(
    @builtin(local_invocation_index) local: u32,
    @builtin(local_invocation_id) within: vec3<u32>,
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(num_workgroups) groups: vec3<u32>,
) {
    let tile = vec2(GROUP_X, GROUP_Y);
    let first = group.xy * tile * vec2(TILES_X, TILES_Y) + within.xy;
    let size = textureDimensions(frame);
    var acc = identity();
    for (var n = 0u; n < TILES_X * TILES_Y; n++) {
        let at = first + vec2(n % TILES_X, n / TILES_X) * tile;
        let value = lift(textureLoad(frame, min(at, size - 1u), 0));
        acc = combine(acc, select(identity(), value, all(at < size)));
    }
    write_total(local, 1u + group.y * groups.x + group.x, acc);
}

// Leaves the result in place 0.
@compute @workgroup_size(256)
fn join(@builtin(local_invocation_index) local: u32) {
    var acc = identity();
    for (var n = 1u + local; n < arrayLength(&partials); n += 256u) { acc = combine(acc, partials[n]); }
    write_total(local, 0u, acc);
}
