// What `select/one_pass.wgsl` stores to its binding `output`. A real shader has generated code in place of this file.

alias OutputWord = u32;
struct Item { stub: u32 }

// What is stored for element `k`: a part of it, or its index.
fn item_of(element: op_Value) -> Item { return Item(); }
fn index_item(k: u32) -> Item { return Item(); }
fn store_item(address: u32, item: Item) {}
