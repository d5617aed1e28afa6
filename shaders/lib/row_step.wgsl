// What the steps of `rows/teams.wgsl` share. Each declares `take_unit(slot, place)`, for the unit whose runs are held from that slot on.

// As the kernel has them.
const RUN: u32 = 8;
const HOLDS: bool = true;
const DEPTH: u32 = 2;
const HAS_EDGES: bool = true;

fn take_units() {
    let seat = wycl_private_seat;
    if HOLDS {
        for (var each = 0u; each < DEPTH; each++) {
            if seat.first + each * seat.gap < seat.end { take_unit(each * 16u / RUN, seat.first + each * seat.gap); }
        }
    } else {
        for (var place = seat.first; place < seat.end; place += seat.gap) {
            load_units(place);
            take_unit(0u, place);
        }
    }
}

fn place_of_edge(n: u32) -> u32 {
    let seat = wycl_private_seat;
    return select(n + seat.len - seat.edges, n, n < seat.lead);
}
