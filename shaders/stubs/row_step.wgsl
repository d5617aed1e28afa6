// What a step can ask of `rows/teams.wgsl`. A real shader has that kernel and the step's own map in place of this file.

struct Run { stub: u32 }
struct Seat { team: u32, lane: u32, is_taken: bool, has_row: bool, row: u32, len: u32, first: u32, gap: u32, end: u32, run_gap: u32, lead: u32, edges: u32 }

var<private> wycl_private_seat: Seat;

fn load_units(first: u32) {}
fn held_run(slot: u32, place: u32) -> Run { return Run(); }
fn fresh_run(place: u32) -> Run { return Run(); }
// The step's elements in the run at `place`, and the one there.
fn values_in(run: Run, place: u32) -> array<op_Value, RUN> { return array<op_Value, RUN>(); }
fn value_at(place: u32) -> op_Value { return op_Value(); }
