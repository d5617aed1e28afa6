// Folds a workgroup's ranges of elements, each by a team to suit its length: one invocation, a
// few, or all. The team depends on the length alone, so results repeat.
//
// Prelude: GROUP_SIZE, IN_ORDER, UNROLLED, SHORT_LEN, MEDIUM_LEN, MEDIUM_LANES, MAX_WAITING,
// `open_range(item)`, which also sets `index_base`, and `emit(item, acc)`.

// Items that wait for a team: medium ones from the front, long ones from the back.
var<workgroup> waiting: array<u32, MAX_WAITING>;
var<workgroup> waiting_counts: array<atomic<u32>, 2>;
var<workgroup> settled_counts: vec2<u32>;

fn waiting_place(is_long: bool, n: u32) -> u32 { return select(n, MAX_WAITING - 1u - n, is_long); }

// Up to four elements, loaded together.
fn fold_few(k: u32, gap: u32, end: u32) -> op_Acc {
    let start = axis(ORIGIN);
    let places = min(vec4(k) + vec4(0u, 1u, 2u, 3u) * gap, vec4(end - 1u));
    let values = Four(
        load(step_to(start, places.x)),
        load(step_to(start, places.y)),
        load(step_to(start, places.z)),
        load(step_to(start, places.w)),
    );
    if k + 3u * gap < end { return fold_four(values, start, k, gap); }
    var acc = lift_at(values[0], start, k);
    if k + gap < end { acc = op_combine(acc, lift_at(values[1], start, places.y)); }
    if k + 2u * gap < end { acc = op_combine(acc, lift_at(values[2], start, places.z)); }
    return acc;
}

fn fold_rest(before: op_Acc, first: u32, gap: u32, end: u32) -> op_Acc {
    var acc = before;
    if UNROLLED {
        for (var k = first; k < end; k += 4u * gap) { acc = op_combine(acc, fold_few(k, gap, end)); }
    } else {
        for (var k = first; k < end; k += gap) { acc = op_combine(acc, fold_one(axis(ORIGIN), k)); }
    }
    return acc;
}

fn fold_lane(range: vec2<u32>, lane: u32, lanes: u32) -> op_Acc {
    let share = (range.y - range.x + lanes - 1u) / lanes;
    let gap = select(lanes, 1u, IN_ORDER);
    var k = range.x + lane * select(1u, share, IN_ORDER);
    let end = select(range.y, min(k + share, range.y), IN_ORDER);
    var acc = op_identity();
    if UNROLLED {
        let start = axis(ORIGIN);
        for (; k + 7u * gap < end; k += 8u * gap) {
            let front = load_four(start, k, gap);
            let back = load_four(start, k + 4u * gap, gap);
            let both = op_combine(fold_four(front, start, k, gap), fold_four(back, start, k + 4u * gap, gap));
            acc = op_combine(acc, both);
        }
    }
    return fold_rest(acc, k, gap, end);
}

fn fold_waiting(local: u32, is_long: bool, count: u32) {
    let lanes = select(MEDIUM_LANES, GROUP_SIZE, is_long);
    let lane = local & (lanes - 1u);
    let team = select(local / MEDIUM_LANES, 0u, is_long);
    for (var first = 0u; first < count; first += select(GROUP_SIZE / MEDIUM_LANES, 1u, is_long)) {
        let is_busy = first + team < count;
        let item = waiting[waiting_place(is_long, min(first + team, count - 1u))];
        slots[slot(local)] = fold_lane(select(vec2(0u), open_range(item), is_busy), lane, lanes);
        fold_lanes(local, GROUP_SIZE, lanes);
        if is_busy && lane == 0u { emit(item, slots[slot(local)]); }
    }
}

fn fold_ranges(local: u32, items: u32) {
    if local == 0u {
        atomicStore(&waiting_counts[0], 0u);
        atomicStore(&waiting_counts[1], 0u);
    }
    workgroupBarrier();

    for (var item = local; item < items; item += GROUP_SIZE) {
        let range = open_range(item);
        if range.y - range.x <= SHORT_LEN {
            emit(item, fold_rest(op_identity(), range.x, 1u, range.y));
        } else {
            let is_long = range.y - range.x > MEDIUM_LEN;
            // Only bad offsets can overfill the list.
            let n = min(atomicAdd(&waiting_counts[u32(is_long)], 1u), MAX_WAITING - 1u);
            waiting[waiting_place(is_long, n)] = item;
        }
    }
    workgroupBarrier();

    if local == 0u {
        settled_counts = min(vec2(atomicLoad(&waiting_counts[0]), atomicLoad(&waiting_counts[1])), vec2(MAX_WAITING));
    }
    let counts = workgroupUniformLoad(&settled_counts);
    for (var size = 0u; size < 2u; size++) { fold_waiting(local, size == 1u, counts[size]); }
}
