// How the kernels for segments hand an accumulator from one window to the next, at the start of
// their binding `table`. A real shader has generated code in place of this file.

fn load_carried(address: u32) -> op_Acc { return op_Acc(); }
fn store_carried(address: u32, acc: op_Acc) {}
