// Folds a workgroup's ranges of elements, each by a team to suit its length: one invocation, a
// few, or a share of all. The teams depend on the lengths alone, so results repeat.
//
// Prelude: GROUP_SIZE, IN_ORDER, SHORT_LEN, MEDIUM_LEN, MEDIUM_TEAMS, LONG_TEAMS, MAX_WAITING,
// `fold_rest`, `fold_many`, `open_range(item)`, which also sets `index_base`, and `emit(item, acc)`.

// Items that wait for a team: medium ones from the front, long ones from the back.
var<workgroup> waiting: array<u32, MAX_WAITING>;
var<workgroup> waiting_counts: array<atomic<u32>, 2>;
var<workgroup> settled_counts: vec2<u32>;

fn waiting_place(is_long: bool, n: u32) -> u32 { return select(n, MAX_WAITING - 1u - n, is_long); }

fn fold_lane(range: vec2<u32>, lane: u32, lanes: u32) -> op_Acc {
    let share = (range.y - range.x + lanes - 1u) / lanes;
    let first = range.x + lane * select(1u, share, IN_ORDER);
    return fold_many(first, select(lanes, 1u, IN_ORDER), select(range.y, min(first + share, range.y), IN_ORDER));
}

// In each round the teams take the next items: first the medium ones, and then the long ones.
fn fold_waiting(local: u32, counts: vec2<u32>) {
    let log_long_teams = firstLeadingBit(min(2u * counts.y - 1u, LONG_TEAMS));
    let first_long = (counts.x + MEDIUM_TEAMS - 1u) / MEDIUM_TEAMS * MEDIUM_TEAMS;
    var next = 0u;
    while next < first_long + counts.y {
        let is_long = next >= first_long;
        let log_teams = select(firstLeadingBit(MEDIUM_TEAMS), log_long_teams, is_long);
        let lanes = GROUP_SIZE >> log_teams;
        let lane = local & (lanes - 1u);
        let own = next - select(0u, first_long, is_long) + (local << log_teams) / GROUP_SIZE;
        let count = select(counts.x, counts.y, is_long);
        let item = waiting[waiting_place(is_long, min(own, count - 1u))];
        set_slot(local, fold_lane(select(vec2(0u), open_range(item), own < count), lane, lanes));
        fold_lanes(local, GROUP_SIZE, lanes);
        if own < count && lane == 0u { emit(item, get_slot(local)); }
        next += 1u << log_teams;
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
    fold_waiting(local, workgroupUniformLoad(&settled_counts));
}
