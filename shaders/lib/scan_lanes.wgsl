// Scans what the lanes of each team have folded, and finds what comes before a piece.

// For each invocation, a running total up to the end of its share, and the heads that bear on it.
var<workgroup> totals: array<Shared, GROUP_SIZE>;
var<workgroup> lane_heads: array<u32, select(1u, GROUP_SIZE, HEADS > 0u)>;

// A place in an array that is padded to spread shares over the memory banks. Its number comes in two
// parts that share no bit, of which the second is a constant in unrolled code.
fn padded(own: u32, step: u32) -> u32 { return (own + own / 32u) + (step + step / 32u); }

fn barrier() { if GROUP_SIZE > 1u { workgroupBarrier(); } }

// The fold of some elements since the last head among them, and whether there was one.
struct Stretch { acc: op_Acc, is_cut: bool }

fn joined(a: Stretch, b: Stretch) -> Stretch {
    if HEADS > 0u {
        if b.is_cut { return b; }
    }
    return Stretch(op_combine(a.acc, b.acc), a.is_cut);
}

fn get_total(local: u32) -> Stretch {
    if HEADS > 0u { return Stretch(from_shared(totals[local]), lane_heads[local] != 0u); } else { return Stretch(from_shared(totals[local]), false); }
}

fn set_total(local: u32, total: Stretch) {
    totals[local] = to_shared(total.acc);
    if HEADS > 0u { lane_heads[local] = u32(total.is_cut); }
}

// One step of a scan of the lanes: the back half of every span takes the total of its front half.
fn join_halves(local: u32, half: u32, own: Stretch) -> Stretch {
    let lane = local / TEAMS;
    var total = own;
    workgroupBarrier();
    if (lane & half) != 0u {
        total = joined(get_total(local - ((lane & (half - 1u)) + 1u) * TEAMS), total);
        set_total(local, total);
    }
    return total;
}

// Scans the lanes' own totals within each team, and leaves the results in `totals`.
fn scan_lanes(local: u32, own: Stretch) {
    var total = own;
    set_total(local, total);
    if IS_WRITTEN_OUT {
        if LANES > 1u { total = join_halves(local, 1u, total); }
        if LANES > 2u { total = join_halves(local, 2u, total); }
        if LANES > 4u { total = join_halves(local, 4u, total); }
        if LANES > 8u { total = join_halves(local, 8u, total); }
        if LANES > 16u { total = join_halves(local, 16u, total); }
        if LANES > 32u { total = join_halves(local, 32u, total); }
        if LANES > 64u { total = join_halves(local, 64u, total); }
        if LANES > 128u { total = join_halves(local, 128u, total); }
    } else if LANES > 1u {
        for (var half = 1u; half < LANES; half *= 2u) { total = join_halves(local, half, total); }
    }
    if LANES > 1u { workgroupBarrier(); }
}

fn team_total(local: u32) -> Stretch { return get_total(GROUP_SIZE - TEAMS + local % TEAMS); }

// The same for the lanes before this one, after a `carry`.
fn before_lane(local: u32, carry: Stretch) -> Stretch {
    if local < TEAMS { return carry; }
    return joined(carry, get_total(local - TEAMS));
}

fn total_address(piece: u32, line: u32) -> u32 {
    return wycl_params.totals_start + (piece * wycl_params.lines + line) * wycl_params.total_bytes;
}

fn store_total(piece: u32, line: u32, total: Stretch) {
    store_partial(total_address(piece, line), total.acc);
    if HEADS > 0u { store_cut(total_address(piece, line) + wycl_params.total_bytes - 4u, u32(total.is_cut)); }
}

// From the piece `end` on, it is the total of nothing.
fn load_total(piece: u32, line: u32, end: u32) -> Stretch {
    let address = total_address(min(piece, end - 1u), line);
    var total = Stretch(load_carry(address), false);
    if HEADS > 0u { total.is_cut = load_cut(address + wycl_params.total_bytes - 4u) != 0u; }
    if piece >= end { total = Stretch(op_identity(), false); }
    return total;
}

// Folds the totals of a line's first `pieces`. Each lane has adjacent ones, and loads four at once.
fn fold_totals(local: u32, line: u32, pieces: u32) -> op_Acc {
    let share = (pieces + LANES - 1u) / LANES;
    let first = local / TEAMS * share;
    let end = min(first + share, pieces);
    var total = Stretch(op_identity(), false);
    for (var piece = first; piece < end; piece += 4u) {
        let four = array(load_total(piece, line, end), load_total(piece + 1u, line, end), load_total(piece + 2u, line, end), load_total(piece + 3u, line, end));
        total = joined(total, joined(joined(four[0], four[1]), joined(four[2], four[3])));
    }
    scan_lanes(local, total);
    return team_total(local).acc;
}
