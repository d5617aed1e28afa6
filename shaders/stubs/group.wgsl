// The accessor that a `joint_` algorithm reads. A real shader has the user's in place of this file.

fn accessor_len() -> u32 { return 0u; }
fn accessor_load(index: u32) -> op_Value { return op_Value(); }
