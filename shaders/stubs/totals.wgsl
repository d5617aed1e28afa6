// How a scan reaches the totals that it keeps between dispatches. A real shader has generated code in place of this
// file. Addresses are in bytes.

fn load_acc(address: u32) -> op_Acc { return op_Acc(); }
fn store_acc(address: u32, acc: op_Acc) {}
fn load_cut(address: u32) -> u32 { return 0u; }
fn store_cut(address: u32, is_cut: u32) {}
