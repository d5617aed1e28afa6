// What a selection can ask of its elements. A real shader has generated code in place of this file.

// Whether two elements are equal, where NaN equals NaN and -0 equals +0.
fn ties(a: op_Value, b: op_Value) -> bool { return true; }
// Only a source of bools has it.
fn is_true(value: op_Value) -> bool { return true; }
