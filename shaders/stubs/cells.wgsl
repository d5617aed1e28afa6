// What `keyed/fold.wgsl` can ask of its operator. A real shader has generated code in place of this file.

// Each is a few calls of `add_word`, `max_word` and the like.
fn fold_element(place: Place, element: op_Value, counts: bool) {}
fn fold_cell(source: Place, place: Place) {}
// Copies the peaks of a cell in the binding to one in workgroup memory.
fn open_cell(place: Place, source: Place) {}
