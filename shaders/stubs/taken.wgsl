// How `sort/take.wgsl` writes. A real shader has generated code in place of this file, with a binding for each
// store that it calls. Addresses are in bytes.

fn store_element(address: u32, element: op_Value) {}
fn store_index(address: u32, word: u32) {}
// Only a source of a scalar's bits has it.
fn from_bits(bits: vec2<u32>) -> op_Value { return op_Value(); }
