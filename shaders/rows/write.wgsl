// A step of `teams.wgsl`: each team writes its row of one output.
//
// Uses: lib/row_step, stubs/operator, stubs/row_step, stubs/stored

const OUTPUT_BYTES: u32 = 2;
// Whether the output has one element for each row.
const IS_PER_ROW: bool = false;
// Whether the edges are whole runs.
const HAS_EVEN_EDGES: bool = false;

var<private> row_start: u32;

fn write_run(place: u32, values: array<op_Value, RUN>) {
    if RUN == 1u { store_element(row_start + place * OUTPUT_BYTES, values[0]); } else { store_run(row_start + place * OUTPUT_BYTES, values); }
}

fn take_unit(slot: u32, first: u32) {
    for (var each = 0u; each < 16u / RUN; each++) {
        let place = first + each * wycl_private_seat.run_gap;
        write_run(place, values_in(held_run(slot + each, place), place));
    }
}

fn write(start: u32, lanes: u32) {
    let seat = wycl_private_seat;
    if IS_PER_ROW {
        if seat.has_row && seat.lane == 0u { store_element(start + seat.row * OUTPUT_BYTES, value_at(0u)); }
    } else {
        row_start = start + seat.row * seat.len * OUTPUT_BYTES;
        take_units();
        if !HAS_EVEN_EDGES {
            for (var n = seat.lane; n < seat.edges; n += lanes) { store_element(row_start + place_of_edge(n) * OUTPUT_BYTES, value_at(place_of_edge(n))); }
        } else if HAS_EDGES {
            for (var n = seat.lane * RUN; n < seat.edges; n += lanes * RUN) { write_run(place_of_edge(n), values_in(fresh_run(place_of_edge(n)), place_of_edge(n))); }
        }
    }
}
