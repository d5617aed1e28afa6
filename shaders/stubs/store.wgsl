// How a kernel writes to its binding `output`. A real shader has generated code in place of this
// file. Addresses are in bytes.

// Results that are not whole words share a word with their neighbours, and are stored by atomics.
alias OutputWord = u32;

fn store_result(address: u32, result: op_Output) {}
// Stores four adjacent results as whole words. The address is a multiple of four.
fn store_run(address: u32, results: array<op_Output, 4>) {}
// Stores an accumulator, which a later pass reads as its source.
fn store_partial(address: u32, acc: op_Acc) {}
