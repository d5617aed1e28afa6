// Runs a user's kernel in workgroups of the user's size. A dispatch takes one box of those workgroups.

const LOCAL_X: u32 = 8;
const LOCAL_Y: u32 = 8;
const LOCAL_Z: u32 = 1;
const LOCAL_RANGE = vec3(LOCAL_X, LOCAL_Y, LOCAL_Z);
// Whether the kernel may let some invocations miss a barrier. Each then counts those that it reaches.
const CHECKS_BARRIERS: bool = true;

// As `ledger.rs` reads it.
const BARRIER_MISSED = 7u;

struct wycl_Params {
    grid: wycl_Grid,
    // The whole range, in items.
    range: vec3<u32>,
    // The box, in workgroups.
    origin: vec3<u32>,
    size: vec3<u32>,
    // The workgroups of the boxes before this one.
    first_group: u32,
}

@group(0) @binding(0) var<uniform> wycl_params: wycl_Params;

// The barriers that this invocation has reached.
var<private> barriers: u32;
// Twice the most that any has reached, plus one if one that reached so many has ended.
var<workgroup> progress: atomic<u32>;

// The runtime puts this before each barrier. It is wrong to arrive at one after another invocation has
// ended. The first barrier only waits for `progress` to be cleared.
fn note_barrier() {
    barriers++;
    if barriers > 1u {
        if atomicMax(&progress, 2u * barriers) % 2u == 1u { atomicMax(&status[0], BARRIER_MISSED); }
    }
}

fn note_end() {
    if atomicMax(&progress, 2u * barriers + 1u) / 2u > barriers { atomicMax(&status[0], BARRIER_MISSED); }
}

fn run_item(local_id: vec3<u32>, local: u32, group_id: vec3<u32>, groups: vec3<u32>) {
    let id = group_id * LOCAL_RANGE + local_id;
    let range = groups * LOCAL_RANGE;
    let row = wycl_u64_add(wycl_u64_mul(wycl_u64(id.z, 0u), wycl_u64(range.y, 0u)), wycl_u64(id.y, 0u));
    wycl_private_item = wycl_u64_add(wycl_u64_mul(row, wycl_u64(range.x, 0u)), wycl_u64(id.x, 0u));
    wycl_private_run_nd_item(id, local_id, local, group_id, groups);
}

fn run_group(local_id: vec3<u32>, local: u32, group: u32) {
    let size = max(wycl_params.size, vec3(1u));
    let group_id = wycl_params.origin + vec3(group % size.x, group / size.x % size.y, group / size.x / size.y);
    if CHECKS_BARRIERS {
        if local == 0u { atomicStore(&progress, 0u); }
        workgroupBarrier();
    }
    begin(local);
    if READS_RANGE {
        let range = read_range(local, group);
        let groups = range / LOCAL_RANGE + vec3<u32>(range % LOCAL_RANGE != vec3(0u));
        if all(group_id < groups) { run_item(local_id, local, group_id, groups); }
    } else {
        run_item(local_id, local, group_id, wycl_params.range / LOCAL_RANGE);
    }
    end(local, wycl_params.first_group + group);
    if CHECKS_BARRIERS { note_end(); }
}
