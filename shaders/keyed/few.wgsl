// A reduction by key for few groups, and any operator that commutes. Each invocation has an accumulator of its own for
// every group in workgroup memory, so it needs no atomics, and its order is fixed. A workgroup takes one piece of some
// lines, and leaves a partial result for each of their groups. The source yields each element with its group.
//
// Uses: lib/cursor, lib/lines, lib/bad_keys, stubs/operator, stubs/source, stubs/length, stubs/lines, stubs/faults, stubs/keys

const GROUP_SIZE: u32 = 128;
// At least GROUP_SIZE for each group, and as many again for the elements that are left out.
const SLOTS: u32 = 4096;
// The loads that an invocation has in flight.
const DEPTH: u32 = 8;
const PARTIAL_BYTES: u32 = 4;

struct wycl_Params {
    grid: wycl_Grid,
    walk: Walk,
    lines: Lines,
    // What the operator sees as the index of the first key.
    first_index: vec2<u32>,
    group_count: u32,
    // A workgroup's lines, and those of the whole source.
    teams: u32,
    all_lines: u32,
    piece_len: u32,
}

@group(0) @binding(0) var<uniform> wycl_params: wycl_Params;
// For each piece and group, a partial result of each line.
@group(0) @binding(2) var<storage, read_write> partials: array<u32>;

var<workgroup> slots: array<Shared, SLOTS>;

// Neighbouring invocations get neighbouring memory.
fn invocation_of(team: u32, lane: u32) -> u32 {
    let teams = wycl_params.teams;
    return select(team * (GROUP_SIZE / teams) + lane, lane * teams + team, wycl_params.lines.are_columns != 0u);
}

// The team and the lane of member `n`, in that order, where each team has `lanes`.
fn member_at(n: u32, lanes: u32) -> vec2<u32> {
    return select(vec2(n / lanes, n % lanes), vec2(n % wycl_params.teams, n / wycl_params.teams), wycl_params.lines.are_columns != 0u);
}

@compute @workgroup_size(GROUP_SIZE)
fn wycl_main(@builtin(local_invocation_index) local: u32, @builtin(workgroup_id) id: vec3<u32>) {
    if is_spare(id) { return; }
    let groups = wycl_params.group_count;
    let teams = wycl_params.teams;
    let lanes = GROUP_SIZE / teams;
    let member = member_at(local, lanes);
    let blocks = (wycl_params.lines.count + teams - 1u) / teams;
    let first_line = group_of(id) % blocks * teams;
    let piece = group_of(id) / blocks;
    let line = line_at(first_line + member.x);
    let begin = piece * wycl_params.piece_len + member.y;
    let end = select(0u, min((piece + 1u) * wycl_params.piece_len, line.end), member.x < teams && member.y < lanes);

    for (var group = 0u; group <= groups; group++) { slots[group * GROUP_SIZE + local] = to_shared(op_identity()); }
    let first_index = wycl_u64(wycl_params.first_index.x, wycl_params.first_index.y);
    var largest_key = 0u;
    // Elements are folded one trip after they are loaded, or a compiler would move each load to where it is used.
    var elements: array<op_Value, DEPTH>;
    for (var next = begin;; next += DEPTH * lanes) {
        if next > begin {
            for (var each = 0u; each < DEPTH; each++) {
                let tag = next - (DEPTH - each) * lanes;
                let slot = select(groups, min(key_in(elements[each]), groups), tag < end) * GROUP_SIZE + local;
                let lifted = op_lift(value_in(elements[each]), wycl_u64_add(first_index, wycl_u64(tag, 0u)));
                slots[slot] = to_shared(op_combine(from_shared(slots[slot]), lifted));
                largest_key = max(largest_key, key_in(elements[each]));
            }
        }
        if next >= end { break; }
        for (var each = 0u; each < DEPTH; each++) { elements[each] = element_within(line, min(next + each * lanes, end - 1u)); }
    }
    if CHECKS_KEYS {
        for (var tag = begin; tag < end && largest_key >= groups; tag += lanes) { check_key(element_within(line, tag), tag, groups); }
    }
    workgroupBarrier();

    // In each step, the later half of the lanes that are left joins the earlier half, for all groups.
    for (var left = lanes; left > 1u; left -= left / 2u) {
        let width = left / 2u * teams;
        for (var n = local; n < groups * width; n += GROUP_SIZE) {
            let pair = member_at(n % width, left / 2u);
            let earlier = n / width * GROUP_SIZE + invocation_of(pair.x, pair.y);
            let later = n / width * GROUP_SIZE + invocation_of(pair.x, pair.y + left - left / 2u);
            slots[earlier] = to_shared(op_combine(from_shared(slots[earlier]), from_shared(slots[later])));
        }
        workgroupBarrier();
    }
    for (var n = local; n < groups * teams; n += GROUP_SIZE) {
        let own_line = line_at(first_line + n % teams);
        let acc = from_shared(slots[n / teams * GROUP_SIZE + invocation_of(n % teams, 0u)]);
        if own_line.is_there { store_partial(((piece * groups + n / teams) * wycl_params.all_lines + own_line.number) * PARTIAL_BYTES, acc); }
    }
}
