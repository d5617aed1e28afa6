// What a reduction by key can ask of its source. A real shader has generated code in place of this file.

// An element's key, or a number past all groups; and the element without it.
fn key_in(element: op_Value) -> u32 { return 0u; }
fn value_in(element: op_Value) -> op_Value { return element; }
// Stores an accumulator, which a later pass reads as its source.
fn store_partial(address: u32, acc: op_Acc) {}
