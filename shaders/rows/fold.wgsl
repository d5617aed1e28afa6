// A step of `teams.wgsl`: each team folds its row, and all of its lanes get the result.
//
// Uses: lib/row_step, stubs/operator, stubs/row_step

const GROUP_SIZE: u32 = 256;
const IN_ORDER: bool = false;
const USES_INDEX: bool = false;
const LIFTS_SIXTEEN: bool = true;

// Lane n of each team has the slots from n times the teams.
var<workgroup> slots: array<Shared, GROUP_SIZE>;
var<private> total: op_Acc;

fn lift_four_of(values: array<op_Value, 4>, place: u32, gap: u32) -> op_Acc { return op_lift_four(values, wycl_u64(place, 0u), gap); }

// Nothing comes before the first unit that a lane holds.
fn append(slot: u32, unit: op_Acc) {
    if HOLDS && slot == 0u { total = unit; } else { total = op_combine(total, unit); }
}

fn take_unit(slot: u32, place: u32) {
    let gap = wycl_private_seat.run_gap;
    var v: array<op_Value, 16>;
    for (var each = 0u; each < 16u / RUN; each++) {
        let values = values_in(held_run(slot + each, place + each * gap), place + each * gap);
        for (var each_one = 0u; each_one < RUN; each_one++) { v[each * RUN + each_one] = values[each_one]; }
    }

    if LIFTS_SIXTEEN && !USES_INDEX {
        append(slot, op_lift_sixteen(v, wycl_u64(), 0u, 0u));
    } else if RUN == 2u && USES_INDEX {
        for (var each = 0u; each < 16u; each++) { total = op_combine(total, op_lift(v[each], wycl_u64(place + each / 2u * gap + each % 2u, 0u))); }
    } else {
        var fours: array<op_Acc, 4>;
        for (var each = 0u; each < 4u; each++) {
            let n = 4u * each;
            fours[each] = lift_four_of(array(v[n], v[n + 1u], v[n + 2u], v[n + 3u]), place + n / RUN * gap + n % RUN, select(1u, gap, RUN == 1u));
        }
        append(slot, op_combine(op_combine(fours[0], fours[1]), op_combine(fours[2], fours[3])));
    }
}

fn fold(local: u32, teams: u32, lanes: u32) -> op_Output {
    let seat = wycl_private_seat;
    total = op_identity();
    take_units();
    if HAS_EDGES {
        // In order, all edges follow the units, and so are the last lane's.
        let first = select(seat.lane, select(seat.edges, 0u, seat.lane + 1u == lanes), IN_ORDER);
        for (var n = first; n < seat.edges; n += select(lanes, 1u, IN_ORDER)) {
            total = op_combine(total, op_lift(value_at(place_of_edge(n)), wycl_u64(place_of_edge(n), 0u)));
        }
    }

    // Neighbouring lanes are joined, by the workgroup's first invocations.
    if seat.is_taken { slots[seat.lane * teams + seat.team] = to_shared(total); }
    let pair = local / teams;
    for (var span = 1u; span < lanes; span *= 2u) {
        workgroupBarrier();
        let slot = local + pair * (2u * span - 1u) * teams;
        if (2u * pair + 1u) * span < lanes { slots[slot] = to_shared(op_combine(from_shared(slots[slot]), from_shared(slots[slot + span * teams]))); }
    }
    workgroupBarrier();
    return op_finish(from_shared(slots[min(seat.team, teams - 1u)]));
}
