// What `rows/teams.wgsl` does with its rows. A real shader has generated code in place of this file.

// The `held` run, but for the inputs that are the same in every row.
fn with_shared_inputs(held: Run, fresh: Run) -> Run { return held; }
// Each fold leaves its result in a variable, which the maps of later steps read.
fn take_steps(local: u32) {}
