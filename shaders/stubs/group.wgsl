// The accessors that a `joint_` algorithm reads and writes. A real shader has the user's in place of this file.

fn accessor_len() -> u32 { return 0u; }
fn accessor_load(index: u32) -> op_Value { return op_Value(); }
fn accessor_store(index: u32, value: op_Output) {}
