// What `scan/runs_of_keys.wgsl` can ask of its elements and its operator. A real shader has generated code in place of
// this file.

// Whether the keys of two elements are equal, where NaN equals NaN and -0 equals +0.
fn keys_tie(a: op_Value, b: op_Value) -> bool { return true; }
// Stores an element's key to a binding of its own, at an address in bytes.
fn store_key(address: u32, element: op_Value) {}
fn heads_in(acc: op_Acc) -> u32 { return 0u; }
fn with_heads(acc: op_Acc, heads: u32) -> op_Acc { return acc; }
