// Folds a workgroup's ranges of elements, each by a team to suit its length: one invocation, a
// few, or a share of all. The teams depend on the lengths alone, so results repeat.
//
// The kernel numbers its ranges as items. It declares `open_range(item)`, which gives an item's
// range, and `emit(item, acc)`, which one invocation calls with the item's fold.

// One invocation folds a range up to this long.
const SHORT_LEN: u32 = 16;
// One of MEDIUM_TEAMS teams folds a range up to this long, and one of up to LONG_TEAMS a longer one.
const MEDIUM_LEN: u32 = 512;
const MEDIUM_TEAMS: u32 = 32;
const LONG_TEAMS: u32 = 8;
const MAX_WAITING: u32 = 1024;
// Whether short ranges take rounds too, in teams of one. That costs barriers, and halves the code.
const HAS_SHORT_ROUNDS: bool = true;
// Without this the data must fit one window, and there is one `op_combine` less to compile.
const HAS_CARRIES: bool = true;

// Items that wait for a team: medium ones from the front, long ones from the back.
var<workgroup> waiting: array<u32, MAX_WAITING>;
var<workgroup> waiting_counts: array<atomic<u32>, 2>;
var<workgroup> settled_counts: vec2<u32>;
// FXC lets a barrier depend on the number of items only once that has been through workgroup memory.
var<workgroup> settled_items: u32;

fn is_short(range: vec2<u32>) -> bool { return range.y - range.x <= SHORT_LEN; }

fn waiting_place(is_long: bool, n: u32) -> u32 { return select(n, MAX_WAITING - 1u - n, is_long); }

// A lane takes every `lanes`th run of the range or, in order, one stretch of it.
fn fold_range_lane(range: vec2<u32>, lane: u32, lanes: u32) -> op_Acc {
    if IN_ORDER {
        let share = (range.y - range.x + lanes * RUN - 1u) / (lanes * RUN) * RUN;
        let first = range.x + lane * share;
        return fold_lane(op_identity(), axis(ORIGIN), first, RUN, min(first + share, range.y));
    } else {
        return fold_lane(op_identity(), axis(ORIGIN), range.x + lane * RUN, lanes * RUN, range.y);
    }
}

// In each round the teams take the next items: first the medium ones, and then the long ones. Any
// short rounds come last. They go through all items, and skip those that have been folded.
fn fold_waiting(local: u32, counts: vec2<u32>) {
    let log_long_teams = firstLeadingBit(min(2u * counts.y - 1u, LONG_TEAMS));
    let first_long = (counts.x + MEDIUM_TEAMS - 1u) / MEDIUM_TEAMS * MEDIUM_TEAMS;
    var end = first_long + counts.y;
    var first_short = 0u;
    if HAS_SHORT_ROUNDS {
        first_short = first_long + (((counts.y + (1u << log_long_teams) - 1u) >> log_long_teams) << log_long_teams);
        end = first_short + workgroupUniformLoad(&settled_items);
    }
    var next = 0u;
    while next < end {
        let is_long = next >= first_long;
        var log_teams = select(firstLeadingBit(MEDIUM_TEAMS), log_long_teams, is_long);
        if HAS_SHORT_ROUNDS { log_teams = select(log_teams, firstLeadingBit(GROUP_SIZE), next >= first_short); }
        let lanes = GROUP_SIZE >> log_teams;
        let lane = local & (lanes - 1u);
        let own = next - select(0u, first_long, is_long) + (local << log_teams) / GROUP_SIZE;
        let count = select(counts.x, counts.y, is_long);
        var item = waiting[waiting_place(is_long, min(own, count - 1u))];
        var has_item = own < count;
        if HAS_SHORT_ROUNDS {
            if next >= first_short {
                item = min(next + local, end - 1u) - first_short;
                has_item = next + local < end && is_short(open_range(item));
            }
        }
        set_slot(local, fold_range_lane(select(vec2(0u), open_range(item), has_item), lane, lanes));
        join_lanes(local, GROUP_SIZE, lanes);
        if has_item && lane == 0u { emit(item, get_slot(local)); }
        next += 1u << log_teams;
    }
}

fn fold_ranges(local: u32, items: u32) {
    if local == 0u {
        atomicStore(&waiting_counts[0], 0u);
        atomicStore(&waiting_counts[1], 0u);
        if HAS_SHORT_ROUNDS { settled_items = items; }
    }
    workgroupBarrier();

    for (var item = local; item < items; item += GROUP_SIZE) {
        let range = open_range(item);
        if is_short(range) {
            if !HAS_SHORT_ROUNDS { emit(item, fold_short_lane(op_identity(), axis(ORIGIN), range.x, RUN, range.y)); }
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

// Writes a segment's result, given the fold of its elements within the window. One that crosses
// the window's edge takes an accumulator from the window before, or leaves one for the next.
fn deliver(segment: u32, within: op_Acc) {
    var acc = within;
    if HAS_CARRIES {
        if wycl_params.path.is_windowed != 0u {
            let begin = offset_at(segment);
            let end = offset_at(segment + 1u);
            let reaches_window = wycl_u64_less(window_start(), end);
            if !reaches_window && !wycl_u64_equal(window_start(), wycl_u64()) { return; }
            if wycl_u64_less(begin, window_start()) { acc = op_combine(load_carried(wycl_params.carried_in), acc); }
            if wycl_u64_less(window_end(), end) {
                if wycl_u64_less(begin, window_end()) { store_carried(wycl_params.carried_out, acc); }
                return;
            }
        }
    }
    store_result(advance(axis(ORIGIN), SLOWEST_OUTER, segment).output, op_finish(acc));
}
