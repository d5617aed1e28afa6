// The kernels that a wgpu user would write by hand.

override GROUP_SIZE: u32;

@group(0) @binding(0) var<storage, read> vectors: array<vec4<f32>>;
@group(0) @binding(1) var<storage, read_write> output: array<f32>;
@group(0) @binding(0) var<storage, read> scalars: array<f32>;

var<workgroup> slots: array<f32, GROUP_SIZE>;

fn write_total(local: u32, group: u32, own: f32) {
    slots[local] = own;
    for (var span = GROUP_SIZE / 2u; span > 0u; span /= 2u) {
        workgroupBarrier();
        if local < span { slots[local] += slots[local + span]; }
    }
    if local == 0u { output[group] = slots[0]; }
}

// The length is a multiple of a tile, or less than one.
@compute @workgroup_size(GROUP_SIZE)
fn sum(@builtin(local_invocation_index) local: u32, @builtin(workgroup_id) group: vec3<u32>, @builtin(num_workgroups) groups: vec3<u32>) {
    let len = arrayLength(&vectors);
    var acc = vec4(0.0);
    var n = group.x * 4u * GROUP_SIZE + local;
    for (; n + 3u * GROUP_SIZE < len; n += groups.x * 4u * GROUP_SIZE) {
        acc += (vectors[n] + vectors[n + GROUP_SIZE]) + (vectors[n + 2u * GROUP_SIZE] + vectors[n + 3u * GROUP_SIZE]);
    }
    for (; n < len; n += GROUP_SIZE) { acc += vectors[n]; }
    write_total(local, group.x, (acc.x + acc.y) + (acc.z + acc.w));
}

@compute @workgroup_size(GROUP_SIZE)
fn saxpy(@builtin(global_invocation_id) id: vec3<u32>, @builtin(num_workgroups) groups: vec3<u32>) {
    let n = id.y * groups.x * GROUP_SIZE + id.x;
    if n < arrayLength(&output) { output[n] += 2.0 * scalars[n]; }
}
