// The kernels of `src/kernels.rs` as a wgpu user would write them by hand. Drivers unroll none of naga's loops, so the
// short ones are written out.

// The length of the data, or of its side.
@group(0) @binding(0) var<uniform> size: u32;

@group(0) @binding(1) var<storage, read> x: array<f32>;
@group(0) @binding(2) var<storage, read_write> y: array<f32>;

@compute @workgroup_size(256)
fn saxpy(@builtin(global_invocation_id) id: vec3<u32>, @builtin(num_workgroups) groups: vec3<u32>) {
    let n = id.y * groups.x * 256u + id.x;
    if n < size { y[n] += 2.0 * x[n]; }
}

@group(0) @binding(3) var<storage, read> right: array<f32>;
var<workgroup> left_tile: array<f32, 256>;
var<workgroup> right_tile: array<f32, 256>;

fn term(own: vec2<u32>, k: u32) -> f32 { return left_tile[own.y * 16u + k] * right_tile[k * 16u + own.x]; }

fn add_four_terms(sum: f32, own: vec2<u32>, k: u32) -> f32 {
    return sum + term(own, k) + term(own, k + 1u) + term(own, k + 2u) + term(own, k + 3u);
}

@compute @workgroup_size(16, 16)
fn product(@builtin(global_invocation_id) id: vec3<u32>, @builtin(local_invocation_id) own: vec3<u32>) {
    var sum = 0.0;
    for (var first = 0u; first < size; first += 16u) {
        left_tile[own.y * 16u + own.x] = x[id.y * size + first + own.x];
        right_tile[own.y * 16u + own.x] = right[(first + own.y) * size + id.x];
        workgroupBarrier();
        sum = add_four_terms(add_four_terms(sum, own.xy, 0u), own.xy, 4u);
        sum = add_four_terms(add_four_terms(sum, own.xy, 8u), own.xy, 12u);
        workgroupBarrier();
    }
    y[id.y * size + id.x] = sum;
}

@group(0) @binding(1) var<storage, read> bodies: array<vec4<f32>>;
@group(0) @binding(2) var<storage, read_write> pulls: array<vec4<f32>>;
var<workgroup> body_tile: array<vec4<f32>, 256>;

@compute @workgroup_size(256)
fn n_body(@builtin(global_invocation_id) id: vec3<u32>, @builtin(local_invocation_index) local: u32) {
    let own = bodies[id.x].xyz;
    var sum = vec3(0.0);
    for (var first = 0u; first < size; first += 256u) {
        body_tile[local] = bodies[first + local];
        workgroupBarrier();
        for (var n = 0u; n < 256u; n++) {
            let other = body_tile[n];
            let gap = other.xyz - own;
            let nearness = inverseSqrt(dot(gap, gap) + 0.01);
            sum += gap * (other.w * nearness * nearness * nearness);
        }
        workgroupBarrier();
    }
    pulls[id.x] = vec4(sum, 0.0);
}

@group(0) @binding(3) var<storage, read_write> partials: array<f32>;
var<workgroup> slots: array<f32, 256>;

// Invocation 0 gets the sum.
fn group_sum(local: u32, own: f32) -> f32 {
    slots[local] = own;
    for (var span = 128u; span > 0u; span /= 2u) {
        workgroupBarrier();
        if local < span { slots[local] += slots[local + span]; }
    }
    return slots[local];
}

// Updates a point within the border, and returns the square of its change.
fn relax(row: u32, column: u32) -> f32 {
    let width = size + 2u;
    let at = (row + 1u) * width + column + 1u;
    let mean = 0.25 * (x[at - width] + x[at - 1u] + x[at + 1u] + x[at + width]);
    let change = mean - x[at];
    y[at] = mean;
    return change * change;
}

fn relax_four(row: u32, column: u32) -> f32 {
    return relax(row, column) + relax(row + 1u, column) + relax(row + 2u, column) + relax(row + 3u, column);
}

fn leave_partial(id: vec3<u32>, own: f32) {
    let sum = group_sum(id.x % 256u, own);
    if id.x % 256u == 0u { partials[(id.y * size + id.x) / 256u] = sum; }
}

@compute @workgroup_size(256)
fn jacobi_by_points(@builtin(global_invocation_id) id: vec3<u32>) { leave_partial(id, relax(id.y, id.x)); }

@compute @workgroup_size(256)
fn jacobi_by_strips(@builtin(global_invocation_id) id: vec3<u32>) {
    let row = 16u * id.y;
    leave_partial(id, relax_four(row, id.x) + relax_four(row + 4u, id.x) + relax_four(row + 8u, id.x) + relax_four(row + 12u, id.x));
}

// Each workgroup leaves the sum of its share.
@compute @workgroup_size(256)
fn total(@builtin(global_invocation_id) id: vec3<u32>, @builtin(num_workgroups) groups: vec3<u32>) {
    var own = 0.0;
    for (var n = id.x; n < size; n += 256u * groups.x) { own += x[n]; }
    let sum = group_sum(id.x % 256u, own);
    if id.x % 256u == 0u { y[id.x / 256u] = sum; }
}

@group(0) @binding(1) var<storage, read> words: array<u32>;
@group(0) @binding(2) var<storage, read_write> bins: array<atomic<u32>>;
var<workgroup> local_bins: array<atomic<u32>, 256>;

@compute @workgroup_size(256)
fn histogram(@builtin(global_invocation_id) id: vec3<u32>, @builtin(local_invocation_index) local: u32, @builtin(num_workgroups) groups: vec3<u32>) {
    atomicStore(&local_bins[local], 0u);
    workgroupBarrier();
    for (var n = id.x; n < size; n += 256u * groups.x) { atomicAdd(&local_bins[words[n] % 256u], 1u); }
    workgroupBarrier();
    atomicAdd(&bins[local], atomicLoad(&local_bins[local]));
}
