// How a tile of windows reaches its `slots`, and the folds of its gaps. A real shader has generated code in place of this
// file. Addresses are in bytes.

fn put_value(address: u32, value: op_Value) {}
fn get_value(address: u32) -> op_Value { return op_Value(); }
fn put_acc(address: u32, acc: op_Acc) {}
fn get_acc(address: u32) -> op_Acc { return op_Acc(); }
fn put_result(address: u32, result: op_Output) {}
fn get_result(address: u32) -> op_Output { return op_Output(); }
// This takes one read-only binding.
fn load_gap(address: u32) -> op_Acc { return op_Acc(); }
