// Runs a user's kernel in workgroups of the user's size. A dispatch takes one box of those workgroups.

const LOCAL_X: u32 = 8;
const LOCAL_Y: u32 = 8;
const LOCAL_Z: u32 = 1;
const LOCAL_RANGE = vec3(LOCAL_X, LOCAL_Y, LOCAL_Z);
// Whether the kernel may let some invocations miss a barrier. Each then counts those that it reaches.
const CHECKS_BARRIERS: bool = true;
// Whether the check can have two words of workgroup memory. Without them it is slower.
const HAS_ROOM: bool = true;
// Whether a vote can have two more. Without them it always fails.
const HAS_ROOM_TO_VOTE: bool = true;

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

// The barriers that this invocation has reached, and an odd number that stands for which they were.
var<private> barriers: u32;
var<private> way: u32 = 1u;
// Twice the most that any has reached, plus one if one that reached so many has ended.
var<workgroup> progress: atomic<u32>;
// The way of one that has ended, or 0.
var<workgroup> shared_way: atomic<u32>;

// The runtime puts this before each barrier. It is wrong to arrive at one after another invocation has
// ended. The first barrier only waits for the check's words to be cleared.
fn note_barrier() {
    barriers++;
    if HAS_ROOM {
        if barriers > 1u {
            if atomicMax(&progress, 2u * barriers) % 2u == 1u { wycl_private_report_missed_barrier(0u); }
        }
    }
}

// And this before each of the user's statements that waits for the workgroup, with a number for that `place`.
fn note_place(place: u32) {
    way = (((way ^ (way >> 15u)) + 2u * place) * 0x2c1b3c6du) | 1u;
    note_barrier();
}

fn note_end(local: u32, group: u32) {
    if HAS_ROOM {
        let other = atomicExchange(&shared_way, way);
        let most = atomicMax(&progress, 2u * barriers + 1u) / 2u;
        if most > barriers || (other != 0u && other != way) { wycl_private_report_missed_barrier(0u); }
    } else {
        // The first invocation takes back what the others add, if they went its way.
        let mixed = (way + 2u * barriers) * (2u * group + 1u);
        let others = LOCAL_X * LOCAL_Y * LOCAL_Z - 1u;
        wycl_private_report_missed_barrier_if_unbalanced((mixed ^ (mixed >> 16u)) * select(1u, ~others + 1u, local == 0u));
    }
}

// After a panic, a kernel in Rust may leave a loop with barriers only as a whole workgroup, and so votes on that.
var<workgroup> ballot: atomic<u32>;
var<workgroup> outcome: u32;

fn cast_vote(local: u32, is_yes: bool) {
    if HAS_ROOM_TO_VOTE {
        if local == 0u { atomicStore(&ballot, 0u); }
        workgroupBarrier();
        if is_yes { atomicOr(&ballot, 1u); }
        workgroupBarrier();
        if local == 0u { outcome = atomicLoad(&ballot); }
    }
}

fn has_any_vote() -> bool {
    if HAS_ROOM_TO_VOTE { return workgroupUniformLoad(&outcome) != 0u; } else { return false; }
}

fn run_item(local_id: vec3<u32>, local: u32, group_id: vec3<u32>, groups: vec3<u32>) {
    let id = group_id * LOCAL_RANGE + local_id;
    let range = groups * LOCAL_RANGE;
    let row = wycl_u64_add(wycl_u64_mul(wycl_u64(id.z, 0u), wycl_u64(range.y, 0u)), wycl_u64(id.y, 0u));
    wycl_private_item = wycl_u64_add(wycl_u64_mul(row, wycl_u64(range.x, 0u)), wycl_u64(id.x, 0u));
    wycl_private_run_nd_item(id, local_id, local, group_id, groups);
}

fn run_group(local_id: vec3<u32>, local: u32, group: u32) {
    let group_id = wycl_params.origin + coordinates(group, max(wycl_params.size, vec3(1u)));
    if CHECKS_BARRIERS {
        if HAS_ROOM {
            if local == 0u {
                atomicStore(&progress, 0u);
                atomicStore(&shared_way, 0u);
            }
            workgroupBarrier();
        }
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
    if CHECKS_BARRIERS { note_end(local, group); }
}
