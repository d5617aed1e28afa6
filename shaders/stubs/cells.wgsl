// What `keyed/fold.wgsl` can ask of its operator and its source. A real shader has generated code in place of this file.

// An element's key, or a number past all groups.
fn key_in(element: op_Value) -> u32 { return 0u; }
// Each is a few calls of `add_word`, `max_word` and the like.
fn fold_element(place: Place, element: op_Value) {}
fn fold_cell(source: Place, place: Place) {}
// Copies the peaks of a cell in the binding to one in workgroup memory.
fn open_cell(place: Place, source: Place) {}
