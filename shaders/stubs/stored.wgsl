// How a source's elements are written to the binding `output`. A real shader has generated code in
// place of this file. Addresses are in bytes.

// Elements that are not whole words share a word with their neighbours, and are stored by atomics.
alias OutputWord = u32;

fn store_element(address: u32, value: op_Value) {}
// Stores a run as whole words. The address is a multiple of four.
fn store_run(address: u32, values: array<op_Value, RUN>) {}
